"""The numbered log of changes to passages, which every derived index follows."""

from __future__ import annotations

import os
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from bethink.store.catalog import new_ids
from bethink.store.database import Transaction

# `updated` leaves the searchable text alone: only place, labels or collections changed.
# `purged` has each machine rewrite its indexes, so that they keep no trace of forgotten text.
# After `reset`, nothing that was derived from the catalog before can be built on.
Action = Literal["added", "removed", "updated", "embedded", "purged", "reset"]

# An index that is further behind than this is rebuilt.
_ENTRIES_KEPT = 50_000

START = "0:"


@dataclass
class Delta:
    """The passages that changed between two positions. One that came and went is only in `removed`."""

    added: set[int] = field(default_factory=set)
    removed: set[int] = field(default_factory=set)
    updated: set[int] = field(default_factory=set)
    embedded: set[int] = field(default_factory=set)
    purged: bool = False

    @property
    def size(self) -> int:
        """The passages that an index has to take in or drop."""
        return len(self.added) + len(self.removed) + len(self.embedded)


def record(db: Transaction, action: Action, rows: Sequence[int]) -> None:
    if not rows and action not in ("purged", "reset"):
        return
    number = new_ids(db, "changes")[0]
    packed = struct.pack(f"<{len(rows)}q", *rows)
    db.run("INSERT INTO changes VALUES (?, ?, ?, ?)", (number, os.urandom(6).hex(), action, packed))
    db.run("DELETE FROM changes WHERE number <= ?", (number - _ENTRIES_KEPT,))


def head(db: Transaction) -> str:
    """The position of the last change."""
    rows = db.run("SELECT number, token FROM changes ORDER BY number DESC LIMIT 1")
    return f"{rows[0][0]}:{rows[0][1]}" if rows else START


def since(db: Transaction, position: str) -> Delta | None:
    """What changed after a position, or None if the log does not lead on from there."""
    number, _, token = position.partition(":")
    if not number.isdecimal():
        return None
    if position == START:
        leads_on = db.value("SELECT min(number) FROM changes") in (None, 1)
    else:
        leads_on = db.value("SELECT token FROM changes WHERE number = ?", (int(number),)) == token
    if not leads_on:
        return None
    delta = Delta()
    for action, packed in db.run("SELECT action, passage_ids FROM changes WHERE number > ?", (int(number),)):
        if action not in get_args(Action) or not isinstance(packed, bytes) or len(packed) % 8:
            return None  # The entry is damaged, so the index is built from the passages instead.
        if action == "reset":
            return None
        if action == "purged":
            delta.purged = True
        else:
            getattr(delta, action).update(struct.unpack(f"<{len(packed) // 8}q", packed))
    for present in (delta.added, delta.updated, delta.embedded):
        present -= delta.removed
    return delta
