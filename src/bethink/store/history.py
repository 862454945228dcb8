"""Every change to identity, and every change to notes.md but a plain append."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Literal

from bethink.records import iso_time
from bethink.store.catalog import new_ids
from bethink.store.database import Transaction
from bethink.store.identity import entry_id
from bethink.store.notes import Note

Action = Literal["add", "replace", "remove", "consolidate", "promote", "discard", "edit", "undo"]

_PAGE = 200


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


def record(db: Transaction, change: Change) -> Change:
    change = replace(change, id=new_ids(db, "history")[0])
    db.run("INSERT INTO history VALUES (?, NULL, ?)", (change.id, _packed(change)))
    if change.undoes:
        db.run("UPDATE history SET undone_by = ? WHERE id = ?", (change.id, change.undoes))
    return change


def rewrite(db: Transaction, change: Change) -> None:
    db.run("UPDATE history SET change = ? WHERE id = ?", (_packed(change), change.id))


def by_id(db: Transaction, change_id: int) -> Change | None:
    rows = db.run("SELECT undone_by, change FROM history WHERE id = ?", (change_id,))
    return _unpacked(*rows[0]) if rows else None


def latest_first(db: Transaction) -> Iterator[Change]:
    below = 2**62
    while rows := db.run(
        "SELECT id, undone_by, change FROM history WHERE id < ? ORDER BY id DESC LIMIT ?", (below, _PAGE)
    ):
        yield from (_unpacked(undone_by, packed) for _, undone_by, packed in rows)
        below = rows[-1][0]


def _only_in(these: tuple[str, ...], those: tuple[str, ...]) -> list[str]:
    others = set(those)
    return [text for text in these if text not in others]


def _packed(change: Change) -> str:
    return json.dumps(change.to_dict(), ensure_ascii=False)


def _unpacked(undone_by: int | None, packed: str) -> Change:
    return Change.from_dict(json.loads(packed) | {"undone_by": undone_by})
