"""What the responses look like, for OpenAPI. Each follows from the keys that its result declares."""

from __future__ import annotations

import functools
import operator
import types
import typing
from collections import Counter
from typing import Any, Literal, TypedDict

from pydantic import BaseModel, ConfigDict, Field, create_model

from bethink.api import codec
from bethink.api.rows import Operation
from bethink.api.types.recall import Recall
from bethink.core.trust import Labels
from bethink.surfaces.http.replies import JsonLines

_Class = Literal["public", "private", "secret"]


class Failure(BaseModel):
    error: str = Field(description="The cause, and the remedy where there is one.")


class SessionState(BaseModel):
    id: str
    harness: str
    epoch: int
    clearance: _Class
    sensitivity: _Class = Field(alias="class")
    untrusted: bool


class StreamFailed(TypedDict):
    error: str
    about: str


def answering(model: Any = None) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route."""
    failures: dict[int | str, dict[str, Any]] = {status: {"model": Failure} for status in ("4XX", "5XX")}
    return failures if model is None else {200: {"model": model}, **failures}


def of(operation: Operation) -> dict[int | str, dict[str, Any]]:
    """The `responses` of its route. A stream's schema is that of one line."""
    if key := operation.listed_as:
        items = types.GenericAlias(list, _in_json(operation.result))
        return answering(
            _model(
                operation.method.__name__.title(),
                {key: (items, ...), "truncated": (bool, False), "gaps": (list[str], [])},
            )
        )
    if not operation.streams:
        return answering(_in_json(operation.result))
    kinds: dict[str, Any] = codec.events(operation.result) | {"failed": StreamFailed}
    line = functools.reduce(operator.or_, (shape(kind, name) for name, kind in kinds.items()))
    return {200: {"model": line, "content": {JsonLines.media_type: {"schema": {"type": "object"}}}}, **answering()}


def with_message() -> type[BaseModel]:
    return _model("RecallWithMessage", _fields(Recall) | {"message": (str, ...)})


@functools.cache
def shape(result: type, event: str | None = None) -> type[BaseModel]:
    if event:
        return _model(f"{event.title()}Event", {"event": (Literal[event], ...), **_fields(result)})
    return _model(result.__name__.lstrip("_"), _fields(result))


def _model(title: str, fields: dict[str, Any]) -> type[BaseModel]:
    return create_model(title, __config__=ConfigDict(extra="forbid"), **fields)


def _fields(result: type) -> dict[str, Any]:
    """Each key's type and default, as pydantic takes them."""
    if result is Labels:
        return {"class": (_Class, ...), "untrusted": (bool, ...)}
    if typing.is_typeddict(result):
        return {name: (hint, ...) for name, hint in typing.get_type_hints(result).items()}
    fields: dict[str, Any] = {}
    for key in codec.keys(result):
        if key.is_spread:
            fields |= _fields(key.hint)
        else:
            fields[key.name] = (_in_json(key.hint, within=result), None if key.is_optional else ...)
    return fields


def _in_json(hint: Any, within: type | None = None) -> Any:
    origin, members = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return functools.reduce(operator.or_, (_in_json(member, within) for member in members))
    if origin is list or (origin is tuple and members[-1] is ...):
        return types.GenericAlias(list, _in_json(members[0], within))
    if origin is Counter:
        return dict[str, int]
    if hint is within:  # Its model is still being made.
        return dict[str, Any]
    has_keys = typing.is_typeddict(hint) or (isinstance(hint, type) and issubclass(hint, codec.Result))
    return shape(hint) if has_keys else hint
