"""Results as JSON, and back. A result declares its fields and keys once, and OpenAPI's schemas follow from the same."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cache, reduce
from operator import attrgetter
from types import NoneType, UnionType
from typing import Any, ClassVar, NamedTuple, Self, Union, cast, get_args, get_origin, get_type_hints

from bethink.core.records import iso_time
from bethink.core.trust import Labels

_hints = cache(get_type_hints)


class Result:
    """The base of a dataclass that travels as JSON. `_keys` lists its keys in order, with a word for each:

    name        a field or a property
    key=name    the same under another key; the name may be dotted
    *name       a value whose own keys stand beside the others
    name?       left out when it is None or an empty tuple
    ...         the fields that no other word names
    """

    _keys: ClassVar[str] = "..."
    _forms: ClassVar[Mapping[str, Form]] = {}  # for fields that are not written as their types say
    _event: ClassVar[str | None] = None  # its name in a stream

    def to_dict(self) -> dict[str, Any]:
        return {"event": self._event, **_written(self)} if self._event else _written(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Unknown keys are passed over, and a field whose key is missing takes its default."""
        present = (key for key in _fields(cast(type, cls)) if key.is_spread or key.name in data)
        return cls(**{key.attribute: key.form.read(data if key.is_spread else data[key.name]) for key in present})


def _same(value: Any) -> Any:
    return value


class Form(NamedTuple):
    """How a value is written and read."""

    write: Callable[[Any], Any] = _same
    read: Callable[[Any], Any] = _same
    written_as: type | None = None  # if that is not its field's type


class Key(NamedTuple):
    name: str
    attribute: str
    hint: Any
    form: Form
    is_spread: bool
    is_optional: bool


def events(*kinds: Any) -> dict[str, type[Result]]:
    """The classes of a stream's events, by their names. A union stands for its members."""
    return {each._event: each for kind in kinds for each in get_args(kind) or [kind]}


@cache
def keys(kind: Any) -> tuple[Key, ...]:
    """What a result's JSON holds."""
    before, rest, after = kind._keys.partition("...")
    first, last = ([_key(kind, word) for word in words.split()] for words in (before, after))
    return (*first, *(_others(kind, first + last) if rest else ()), *last)


@cache
def _fields(kind: Any) -> tuple[Key, ...]:
    """What is read back: the fields alone, each under its own name unless `_keys` gives it another."""
    declared = [key for key in keys(kind) if key.attribute in kind.__dataclass_fields__]
    return (*declared, *_others(kind, declared))


def _others(kind: Any, named: list[Key]) -> list[Key]:
    taken = {name for key in named for name in (key.name, key.attribute)}
    names = (field.name for field in dataclasses.fields(kind))
    return [_key(kind, name) for name in names if name not in taken and not name.startswith("_")]


def _key(kind: Any, word: str) -> Key:
    name, _, attribute = word.strip("*?").rpartition("=")
    hint = reduce(_type_of, attribute.split("."), kind)
    form = kind._forms.get(attribute) or _form(hint)
    is_spread, is_optional = word.startswith("*"), word.endswith("?")
    return Key(name or attribute, attribute, form.written_as or hint, form, is_spread, is_optional)


def _type_of(kind: Any, name: str) -> Any:
    member = getattr(kind, name, None)
    return _hints(member.fget)["return"] if isinstance(member, property) else _hints(kind)[name]


def _written(result: Any) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key in keys(result.__class__):
        value = attrgetter(key.attribute)(result)
        if key.is_spread:
            data |= key.form.write(value)
        elif not (key.is_optional and value in (None, ())):
            data[key.name] = key.form.write(value)
    return data


def _form(hint: Any) -> Form:
    origin, members = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        write, read, _ = _form(next(member for member in members if member is not NoneType))
        return Form(
            lambda value: None if value is None else write(value), lambda data: None if data is None else read(data)
        )
    if origin in (list, tuple):
        write, read, _ = _form(members[0])
        return Form(lambda values: list(map(write, values)), lambda data: origin(map(read, data)))
    if origin is Counter:
        return Form(lambda counts: dict(counts.most_common()), Counter)
    if origin is dict:
        return Form(dict, dict)
    if hint is datetime:
        return Form(lambda time: iso_time(time.timestamp()), datetime.fromisoformat)
    if hint is Labels:
        return Form(Labels.to_dict, Labels.from_dict)
    return Form(_written, hint.from_dict) if isinstance(hint, type) and issubclass(hint, Result) else Form()
