"""Whole conversations, for writing them out."""

from __future__ import annotations

from collections.abc import Iterator

from bethink.core.records import Passage
from bethink.store.database import Transaction, batches
from bethink.store.tables import passages, sessions


def sessions_with_turns(db: Transaction) -> list[sessions.SessionRow]:
    ids = sorted(-thread for (thread,) in db.run("SELECT DISTINCT thread FROM passages WHERE thread < 0"))
    found = sessions.by_ids(db, ids)
    return [found[each] for each in ids]


def pieces_in_order(db: Transaction, session_id: int) -> Iterator[Passage]:
    rows = [row for (row,) in db.run("SELECT id FROM passages WHERE thread = ? ORDER BY position, id", (-session_id,))]
    for batch in batches(rows, 500):
        found = passages.by_rows(db, batch)
        yield from (found[row] for row in batch)
