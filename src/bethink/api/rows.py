"""What a row of `operations.py` holds, and the decorators that make one."""

from __future__ import annotations

import functools
import inspect
import json
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from types import GenericAlias, NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from bethink.api.listing import Listing
from bethink.api.options import SdkMessage
from bethink.core.errors import RefusedError

Method = TypeVar("Method", bound=Callable[..., Any])

OWNER, AGENT = frozenset({"owner"}), frozenset({"agent"})
ANYONE = OWNER | AGENT
ROWS: dict[str, Operation] = {}


class Calls:
    """The base of whatever takes operations."""

    _role = "owner"

    def _perform(self, operation: Operation, arguments: dict[str, Any]) -> Any:
        raise NotImplementedError


class Parameter(NamedTuple):
    hint: Any  # its type in JSON
    default: Any  # `...` if it is required
    is_positional: bool = False

    @property
    def types(self) -> list[Any]:
        """What a value may be, apart from None."""
        members = get_args(self.hint) if isinstance(self.hint, UnionType) else [self.hint]
        return [each for each in members if each is not NoneType]


@dataclass(frozen=True)
class Operation:
    """The body of a request is the method's arguments by name, and that of the reply its result's `to_dict`."""

    method: Callable[..., Any]  # the declaration, with its signature and its docstring
    path: str
    who: frozenset[str]
    catch_up: Literal["nothing", "edits", "hooks"] = "edits"  # what the gate takes in first; "hooks" implies "edits"
    tool: str | None = None  # the MCP tool that offers it; rows that share one are its actions
    read_only: bool = False  # as its tool tells clients
    command: str | None = ""  # its words on the command line, if they are not its name; None for no command
    listed_as: str | None = None  # the key of the result, if that is a list
    files: tuple[str, ...] = ()  # the arguments that name files, which a client makes absolute
    renamed: Mapping[str, str] = field(default_factory=dict)  # arguments that have another name in the body

    @property
    def name(self) -> str:
        is_of_memory = self.method.__qualname__.startswith(("ActionCalls.", "MemoryCalls."))
        return "memory." * is_of_memory + self.method.__name__

    @property
    def words(self) -> list[str]:
        """Those of its command, such as `memory history`."""
        return [] if self.command is None else (self.command or self.name.replace(".", " ").replace("_", "-")).split()

    @property
    def about(self) -> str:
        return inspect.getdoc(self.method) or ""

    @property
    def streams(self) -> bool:
        return self.name.endswith("_stream")

    @functools.cached_property
    def result(self) -> Any:
        """The type of the result, or of each item or event."""
        hint = get_type_hints(self.method)["return"]
        return get_args(hint)[0] if self.listed_as or self.streams else hint

    @functools.cached_property
    def parameters(self) -> dict[str, Parameter]:
        """`**options` stands for the keys of its TypedDict."""
        hints = get_type_hints(self.method)
        found: dict[str, Parameter] = {}
        for name, each in list(inspect.signature(self.method).parameters.items())[1:]:
            if each.kind is each.VAR_KEYWORD:
                options = get_type_hints(get_args(hints[name])[0])
                found |= {option: Parameter(_in_json(hint) | None, None) for option, hint in options.items()}
            else:
                default = ... if each.default is each.empty else each.default
                found[name] = Parameter(_in_json(hints[name]), default, each.kind is not each.KEYWORD_ONLY)
        return found

    @property
    def required(self) -> list[str]:
        return [name for name, each in self.parameters.items() if each.default is ...]

    def admit(self, caller: Calls) -> None:
        if caller._role not in self.who:
            raise RefusedError(f"{self.name} is for {'the owner' if self.who == OWNER else 'a session'} alone")

    def call(self, caller: Calls, /, **arguments: Any) -> Any:
        """For a surface, whose caller may be an engine, a client, or a session of either."""
        self.admit(caller)
        if caller._role == "agent":
            return getattr(caller, self.method.__name__)(**arguments)
        arguments.pop("include_untrusted", None)  # The owner is given everything.
        return operator.attrgetter(self.name)(caller)(**arguments)

    def encode(self, result: Any) -> dict[str, Any]:
        if not self.listed_as:
            return cast(dict[str, Any], result.to_dict())
        about = {"truncated": result.truncated, "gaps": list(result.gaps)} if isinstance(result, Listing) else {}
        return {self.listed_as: [each.to_dict() for each in result]} | {key: it for key, it in about.items() if it}

    def render(self, result: Any) -> str:
        """For a surface that has no better words: the result's `text`, or else its JSON."""
        results = result if self.listed_as else [result]
        return "\n".join(each.text if hasattr(each, "text") else json.dumps(each.to_dict()) for each in results)

    def decode(self, reply: Mapping[str, Any]) -> Any:
        read = self.result.from_dict
        if not self.listed_as:
            return read(reply)
        return Listing(map(read, reply[self.listed_as]), reply.get("truncated", False), reply.get("gaps", ()))


def operation(path: str, who: frozenset[str] = OWNER, **rest: Any) -> Callable[[Method], Method]:
    return lambda method: _added(Operation(method, path, who, **rest), method)


def stream(method: Method) -> Method:
    """The twin of an operation, which yields events."""
    whole = ROWS[method.__name__.removesuffix("_stream")]
    return _added(replace(whole, method=method, path=f"{whole.path}/stream", tool=None, command=None), method)


def for_the_owner(method: Method) -> Method:
    """The owner's form of a session's operation of the same name."""
    return _added(ROWS[method.__name__], method)


def _added(row: Operation, declared: Method) -> Method:
    ROWS[row.name] = row
    signature = inspect.signature(declared)

    @functools.wraps(declared)
    def method(self: Calls, /, *positional: Any, **named: Any) -> Any:
        bound = signature.bind(self, *positional, **named)
        bound.apply_defaults()
        _, *arguments = bound.arguments.items()
        return self._perform(row, {name: value for name, value in arguments if name != "options"} | bound.kwargs)

    return cast(Method, method)


def _in_json(hint: Any) -> Any:
    origin, members = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return functools.reduce(operator.or_, map(_in_json, members))
    if origin is Iterable:
        return GenericAlias(list, _in_json(members[0]))
    if origin is Mapping or hint is SdkMessage:
        return dict[str, Any]
    return hint if hint in (bool, int, float, NoneType) else str  # Paths, dates and classes travel as text.
