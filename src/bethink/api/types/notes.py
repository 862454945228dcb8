"""A note, and a change in the history of memory."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from bethink.records import Kind, entry_id, iso_time
from bethink.trust import Labels

Action = Literal["add", "replace", "remove", "consolidate", "promote", "discard", "edit", "undo"]


@dataclass(frozen=True)
class Note:
    id: str
    text: str
    labels: Labels = Labels()
    kind: Kind = "note"
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    file: str | None = None  # the identity file that it was moved or dropped from, or that it is proposed for
    session: str | None = None  # None for the owner's
    harness: str | None = None
    epoch: int | None = None
    type: str = "note"
    tags: tuple[str, ...] = ()
    importance: float | None = None
    pinned: bool = False
    project: str | None = None

    @property
    def awaits_review(self) -> bool:
        return self.kind == "note" and self.file is not None

    def to_dict(self) -> dict[str, Any]:
        time = self.created_at.isoformat().replace("+00:00", "Z")
        data = vars(self) | self.labels.to_dict() | {"created_at": time, "tags": list(self.tags)}
        del data["labels"]
        return data

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Note:
        values = {name: data[name] for name in cls.__annotations__ if name != "labels"}
        values.update(created_at=datetime.fromisoformat(data["created_at"]), tags=tuple(data["tags"]))
        return cls(labels=Labels.from_dict(data), **values)


@dataclass(frozen=True)
class Change:
    """`edit` is one that the owner made in an editor."""

    action: Action
    file: str
    before: tuple[str, ...] = ()  # all the entries of an identity file
    after: tuple[str, ...] = ()
    notes_removed: tuple[Note, ...] = ()  # an edited note is in both
    notes_added: tuple[Note, ...] = ()
    session: str | None = None  # None for the owner
    harness: str | None = None
    time: datetime = field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    undoes: int | None = None
    undone_by: int | None = None
    id: int = 0

    @property
    def removed(self) -> list[str]:
        return _only_in(self.before, self.after)

    @property
    def removed_ids(self) -> list[str]:
        """What `forget` takes for the entries that were removed."""
        return [entry_id(self.file, text) for text in self.removed]

    @property
    def added(self) -> list[str]:
        return _only_in(self.after, self.before)

    def to_dict(self) -> dict[str, Any]:
        entries = {name: list(getattr(self, name)) for name in ("before", "after", "removed", "added")}
        notes = {name: [note.to_dict() for note in getattr(self, name)] for name in ("notes_removed", "notes_added")}
        return vars(self) | entries | notes | {"time": iso_time(self.time.timestamp()), "removed_ids": self.removed_ids}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Change:
        values = {name: data[name] for name in cls.__annotations__}
        values["time"] = datetime.fromisoformat(data["time"])
        values |= {name: tuple(data[name]) for name in ("before", "after")}
        values |= {name: tuple(map(Note.from_dict, data[name])) for name in ("notes_removed", "notes_added")}
        return cls(**values)


def _only_in(these: tuple[str, ...], those: tuple[str, ...]) -> list[str]:
    others = set(those)
    return [text for text in these if text not in others]
