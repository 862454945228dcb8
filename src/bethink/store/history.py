"""Every change to identity, and every change to notes.md but a plain append."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace

from bethink.api.types.notes import Change
from bethink.store.catalog import new_ids
from bethink.store.database import Transaction

_PAGE = 200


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


def _packed(change: Change) -> str:
    return json.dumps(change.to_dict(), ensure_ascii=False)


def _unpacked(undone_by: int | None, packed: str) -> Change:
    return Change.from_dict(json.loads(packed) | {"undone_by": undone_by})
