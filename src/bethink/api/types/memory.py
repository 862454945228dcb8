"""What the calls on memory return. `to_dict` gives the JSON of every surface, and `from_dict` reads it back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from bethink.api.render import render_entries
from bethink.api.types.notes import Note
from bethink.trust import Labels


@dataclass(frozen=True)
class Saved:
    """The outcome of one of the five actions."""

    action: str
    file: str  # where the text went
    text: str  # what to tell the caller
    id: str | None = None  # of the new note or entry, for `show` and `forget`
    labels: Labels = Labels()
    saved_as_note: bool = False  # an `add` that awaits the owner's review
    change: int | None = None  # in the history

    def to_dict(self) -> dict[str, Any]:
        return _flattened(self, self.labels)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Saved:
        return cls(**_fields_in(cls, data), labels=Labels.from_dict(data))


@dataclass(frozen=True)
class IdentityFile:
    name: str
    entries: tuple[str, ...]
    limit: int

    @property
    def characters(self) -> int:
        return sum(map(len, self.entries))

    @property
    def text(self) -> str:
        return render_entries(self.name, self.entries, self.limit)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"entries": list(self.entries), "characters": self.characters}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> IdentityFile:
        return cls(data["name"], tuple(data["entries"]), data["limit"])


@dataclass(frozen=True)
class Identity:
    memory: IdentityFile
    user: IdentityFile

    @property
    def text(self) -> str:
        """What a session is given at its start. It is empty while there is no entry."""
        return "\n\n".join(filter(None, (self.memory.text, self.user.text)))

    def to_dict(self) -> dict[str, Any]:
        return {"memory": self.memory.to_dict(), "user": self.user.to_dict()}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Identity:
        return cls(IdentityFile.from_dict(data["memory"]), IdentityFile.from_dict(data["user"]))


@dataclass(frozen=True)
class Proposal:
    """An `add` that became a note."""

    note: Note
    causes: tuple[str, ...]  # what had made its session untrusted or secret

    def to_dict(self) -> dict[str, Any]:
        return self.note.to_dict() | {"causes": list(self.causes)}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Proposal:
        return cls(Note.from_dict(data), tuple(data["causes"]))


@dataclass(frozen=True)
class WrittenFile:
    """A file in a collection that carries the labels of the session that wrote it."""

    path: str
    written_at: str
    session: str
    harness: str
    labels: Labels
    causes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return _flattened(self, self.labels) | {"causes": list(self.causes)}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> WrittenFile:
        values: dict[str, Any] = _fields_in(cls, data) | {"causes": tuple(data["causes"])}
        return cls(**values, labels=Labels.from_dict(data))


@dataclass(frozen=True)
class Review:
    """What awaits the owner, oldest first."""

    notes: tuple[Proposal, ...]
    files: tuple[WrittenFile, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"notes": [each.to_dict() for each in self.notes], "files": [each.to_dict() for each in self.files]}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Review:
        return cls(tuple(map(Proposal.from_dict, data["notes"])), tuple(map(WrittenFile.from_dict, data["files"])))


@dataclass(frozen=True)
class Copy:
    """A place where forgotten text, or a telling part of it, still stands."""

    kind: Literal["document", "turn", "note", "identity", "moved", "dropped", "log", "file", "backup"]
    about: str  # in words for the owner
    path: str | None = None
    id: str | None = None  # of a passage, which is in the catalog and the index as well
    session: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Copy:
        return cls(**_fields_in(cls, data))


@dataclass(frozen=True)
class Forgotten:
    ids: tuple[str, ...]  # the passages that are gone
    copies: tuple[Copy, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"forgotten": list(self.ids), "copies": [each.to_dict() for each in self.copies]}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Forgotten:
        return cls(tuple(data["forgotten"]), tuple(map(Copy.from_dict, data["copies"])))


def _flattened(result: object, labels: Labels) -> dict[str, Any]:
    return {name: value for name, value in vars(result).items() if name != "labels"} | labels.to_dict()


def _fields_in(cls: type, data: Mapping[str, Any]) -> dict[str, Any]:
    return {name: data[name] for name in cls.__annotations__ if name != "labels"}
