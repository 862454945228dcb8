"""What bethink keeps in a harness's settings. Each kind of entry can put itself in and take itself out."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from bethink.harnesses.settings.json_text import Keys


class SettingsText(Protocol):
    text: str

    @property
    def data(self) -> Any: ...

    def set(self, keys: Keys, value: object) -> None: ...

    def delete(self, keys: Keys) -> None: ...


class Entry(Protocol):
    def is_in(self, document: SettingsText) -> bool: ...

    def put_in(self, document: SettingsText) -> None: ...

    def take_out(self, document: SettingsText, earlier: object) -> None:
        """`earlier` is the file's data before the first set-up."""


@dataclass(frozen=True)
class Table:
    """A table under bethink's name. Keys that the owner adds to it outlast another set-up."""

    keys: Keys
    value: dict[str, Any]
    is_ours: Callable[[dict[str, Any]], bool] = lambda table: True

    def is_in(self, document: SettingsText) -> bool:
        table = _at(document.data, self.keys, dict)
        return table is not None and self.is_ours(table)

    def put_in(self, document: SettingsText) -> None:
        if self.is_in(document):
            _merge(document, self.keys, self.value)
        else:
            document.set(self.keys, self.value)

    def take_out(self, document: SettingsText, earlier: object) -> None:
        if not self.is_in(document):
            return
        if (replaced := _at(earlier, self.keys, dict)) is not None:
            document.set(self.keys, replaced)
        else:
            _delete(document, self.keys, earlier)


@dataclass(frozen=True)
class Permit:
    """A name on a list of what is allowed, if the owner keeps one. An empty list allows everything."""

    keys: Keys
    name: str

    def is_in(self, document: SettingsText) -> bool:
        return self.name in (_at(document.data, self.keys, list) or ())

    def put_in(self, document: SettingsText) -> None:
        if (names := _at(document.data, self.keys, list)) and self.name not in names:
            document.set((*self.keys, len(names)), self.name)

    def take_out(self, document: SettingsText, earlier: object) -> None:
        names = _at(document.data, self.keys, list) or []
        if self.name in names and len(names) > 1:
            document.delete((*self.keys, names.index(self.name)))


@dataclass(frozen=True)
class Member:
    """A name on a list, which is begun if there is none."""

    keys: Keys
    name: str

    def is_in(self, document: SettingsText) -> bool:
        return self.name in (_at(document.data, self.keys, list) or ())

    def put_in(self, document: SettingsText) -> None:
        if not self.is_in(document):
            document.set((*self.keys, len(_at(document.data, self.keys, list) or ())), self.name)

    def take_out(self, document: SettingsText, earlier: object) -> None:
        if self.is_in(document):
            _delete(document, (*self.keys, _at(document.data, self.keys, list).index(self.name)), earlier)


@dataclass(frozen=True)
class Hook:
    """A command for an event, in the layout that Claude Code and Codex share."""

    event: str
    handler: dict[str, Any]
    is_ours: Callable[[str], bool]  # of a command line
    matcher: str | None = None

    def is_in(self, document: SettingsText) -> bool:
        return bool(self._places(document))

    def put_in(self, document: SettingsText) -> None:
        # One that is there stays where it is: Codex remembers by position which hooks the owner trusts.
        if places := self._places(document):
            _merge(document, places[0], self.handler)
            if self.matcher and len(_at(document.data, places[0][:-1], list)) == 1:
                _merge(document, places[0][:-2], {"matcher": self.matcher})
            return
        keys = ("hooks", self.event)
        group = ({"matcher": self.matcher} if self.matcher else {}) | {"hooks": [self.handler]}
        document.set((*keys, len(_at(document.data, keys, list) or ())), group)

    def take_out(self, document: SettingsText, earlier: object) -> None:
        for place in reversed(self._places(document)):
            is_alone = len(_at(document.data, place[:-1], list)) == 1
            _delete(document, place[:-2] if is_alone else place, earlier)

    def _places(self, document: SettingsText) -> list[Keys]:
        return [
            ("hooks", self.event, number, "hooks", index)
            for number, group in enumerate(_at(document.data, ("hooks", self.event), list) or ())
            if isinstance(group, dict) and isinstance(group.get("hooks"), list)
            for index, handler in enumerate(group["hooks"])
            if isinstance(handler, dict) and self.is_ours(line_of(handler))
        ]


@dataclass(frozen=True)
class FlatHook:
    """A command for an event, where an event's list holds the handlers themselves."""

    event: str
    handler: dict[str, Any]
    is_ours: Callable[[str], bool]  # of a command line

    def is_in(self, document: SettingsText) -> bool:
        return bool(self._places(document))

    def put_in(self, document: SettingsText) -> None:
        keys = ("hooks", self.event)
        if places := self._places(document):
            _merge(document, places[0], self.handler)
        else:
            document.set((*keys, len(_at(document.data, keys, list) or ())), self.handler)

    def take_out(self, document: SettingsText, earlier: object) -> None:
        for place in reversed(self._places(document)):
            _delete(document, place, earlier)

    def _places(self, document: SettingsText) -> list[Keys]:
        return [
            ("hooks", self.event, index)
            for index, handler in enumerate(_at(document.data, ("hooks", self.event), list) or ())
            if isinstance(handler, dict) and self.is_ours(line_of(handler))
        ]


@dataclass(frozen=True)
class Default:
    """A value that the file must have, such as its format's version. It is no sign of bethink, and is left there."""

    keys: Keys
    value: object

    def is_in(self, document: SettingsText) -> bool:
        return False

    def put_in(self, document: SettingsText) -> None:
        if _at(document.data, self.keys) is None:
            document.set(self.keys, self.value)

    def take_out(self, document: SettingsText, earlier: object) -> None:
        pass


def line_of(handler: dict[str, Any]) -> str:
    """A handler has a line for a shell, or a program and its arguments."""
    command, arguments = str(handler.get("command")), handler.get("args")
    return shlex.join([command, *map(str, arguments)]) if isinstance(arguments, list) else command


def _merge(document: SettingsText, keys: Keys, values: dict[str, Any]) -> None:
    for key, value in values.items():
        held = _at(document.data, keys, dict).get(key)
        if isinstance(value, dict) and isinstance(held, dict):
            _merge(document, (*keys, key), value)
        elif held != value:
            document.set((*keys, key), value)


def _delete(document: SettingsText, keys: Keys, earlier: object) -> None:
    """Delete a value, and with it each container that was made for it and holds nothing else."""
    while len(keys) > 1 and len(_at(document.data, keys[:-1])) == 1 and _at(earlier, keys[:-1]) is None:
        keys = keys[:-1]
    document.delete(keys)


def _at(data: Any, keys: Keys, kind: type = object) -> Any:
    """The value at a place, or None. Anything of the wrong kind on the way raises `ValueError`."""
    for depth, key in enumerate(keys):
        _require(data, list if isinstance(key, int) else dict, keys[:depth])
        if key not in (range(len(data)) if isinstance(key, int) else data):
            return None
        data = data[key]
    _require(data, kind, keys)
    return data


def _require(value: object, kind: type, keys: Keys) -> None:
    if not isinstance(value, kind):
        place = ".".join(map(str, keys)) or "the whole of it"
        raise ValueError(f"{place} should be {'a list' if kind is list else 'a table of keys and values'}")
