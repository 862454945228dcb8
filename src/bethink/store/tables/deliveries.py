"""What each session was given unasked, when, and whether it opened it. It holds ids and sizes, and no words."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import NamedTuple

from bethink.api.types.oversight import Occasion
from bethink.api.types.recall import Handle
from bethink.store.catalog import count_up, new_ids
from bethink.store.database import Transaction

KEPT_DAYS = 366

_SELECT = "SELECT d.id, session_id, harness, given_at, occasion, characters FROM deliveries d JOIN sessions s"
_UNOPENED = "opened = 0 AND public_id = ? AND delivery_id IN (SELECT id FROM deliveries WHERE session_id = ?)"


class StoredDelivery(NamedTuple):
    id: int
    session_id: int
    harness: str
    time: float
    occasion: Occasion
    characters: int


class StoredLine(NamedTuple):
    withheld: bool  # Only a handle for it was given.
    opened: bool


def record(
    db: Transaction,
    session_id: int,
    occasion: Occasion,
    text: str,
    quoted: Sequence[str],
    handles: Sequence[Handle] = (),
) -> None:
    if not text:
        return
    number, now = new_ids(db, "deliveries")[0], time.time()
    db.run("INSERT INTO deliveries VALUES (?, ?, ?, ?, ?)", (number, session_id, now, occasion, len(text)))
    ids = dict.fromkeys([*quoted, *(each.id for each in handles)])
    lines = [(number, place, each, int(each not in quoted)) for place, each in enumerate(ids)]
    db.run_many("INSERT INTO delivered_lines VALUES (?, ?, ?, ?, 0)", lines)
    _delete(db, db.run("SELECT id FROM deliveries WHERE given_at < ?", (now - KEPT_DAYS * 86_400,)))


def is_unopened(db: Transaction, session_id: int, passage_id: str) -> bool:
    return bool(db.run(f"SELECT 1 FROM delivered_lines WHERE {_UNOPENED}", (passage_id, session_id)))


def mark_opened(db: Transaction, session_id: int, passage_id: str) -> None:
    db.run(f"UPDATE delivered_lines SET opened = 1 WHERE {_UNOPENED}", (passage_id, session_id))
    count_up(db, "opened_lines", 1)


def since(db: Transaction, start: float) -> list[StoredDelivery]:
    rows = db.run(f"{_SELECT} ON s.id = session_id WHERE given_at >= ? ORDER BY d.id", (start,))
    return [StoredDelivery(*row) for row in rows]


def of_session(db: Transaction, session_id: int) -> list[StoredDelivery]:
    rows = db.run(f"{_SELECT} ON s.id = session_id WHERE session_id = ? ORDER BY d.id", (session_id,))
    return [StoredDelivery(*row) for row in rows]


def lines_of(db: Transaction, found: Sequence[StoredDelivery]) -> dict[int, dict[str, StoredLine]]:
    """For each delivery, its lines in order, by their passages' ids."""
    lines: dict[int, dict[str, StoredLine]] = {each.id: {} for each in found}
    sql = (
        "SELECT delivery_id, public_id, withheld, opened FROM delivered_lines WHERE delivery_id IN (*?) ORDER BY place"
    )
    for number, passage_id, *flags in db.run_in(sql, list(lines)):
        lines[number][passage_id] = StoredLine(*map(bool, flags))
    return lines


def forget_sessions(db: Transaction, session_ids: Sequence[int]) -> None:
    _delete(db, db.run_in("SELECT id FROM deliveries WHERE session_id IN (*?)", session_ids))


def _delete(db: Transaction, rows: Sequence[tuple[int, ...]]) -> None:
    numbers = [number for number, *_ in rows]
    db.run_in("DELETE FROM delivered_lines WHERE delivery_id IN (*?)", numbers)
    db.run_in("DELETE FROM deliveries WHERE id IN (*?)", numbers)
