"""The turns and sessions that the owner has marked as wrong or abandoned. Marks stay when a log is read again."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bethink.core.kinds import Verdict
from bethink.store import changes
from bethink.store.database import Transaction

# A turn is marked by the id of its first piece, since its number can change. A session's mark covers its subagents.
_MARKED = (
    "SELECT p.id AS passage, m.status, m.reason, m.turn_id FROM marks m JOIN passages f ON f.public_id = m.turn_id "
    "JOIN passages p ON p.thread = f.thread AND p.record = f.record UNION ALL "
    "SELECT p.id, m.status, m.reason, m.turn_id FROM marks m "
    "JOIN sessions s ON s.id = m.session_id OR (s.parent_id = m.session_id AND s.is_subagent = 1) "
    "JOIN passages p ON p.thread = -s.id WHERE m.turn_id = ''"
)
UNMARKED = f"id NOT IN (SELECT passage FROM ({_MARKED}) marked)"  # a condition on `passages`


class Mark(NamedTuple):
    status: Verdict
    reason: str


def of_rows(db: Transaction, rows: Sequence[int]) -> dict[int, Mark]:
    """A turn's own mark counts before its session's."""
    sql = f"SELECT passage, status, reason FROM ({_MARKED}) marked WHERE passage IN (*?) ORDER BY turn_id"
    return {row: Mark(status, reason) for row, status, reason in db.run_in(sql, rows)}


def of_session(db: Transaction, session_id: int) -> Mark | None:
    rows = db.run("SELECT status, reason FROM marks WHERE session_id = ? AND turn_id = ''", (session_id,))
    return Mark(*rows[0]) if rows else None


def save(db: Transaction, session_id: int, turn_id: str, mark: Mark | None, at: float | None = None) -> bool:
    """Mark or unmark a turn, or with "" its whole session. Says whether it had a mark."""
    before = _rows(db)
    had = db.run("SELECT 1 FROM marks WHERE session_id = ? AND turn_id = ?", (session_id, turn_id))
    db.run("DELETE FROM marks WHERE session_id = ? AND turn_id = ?", (session_id, turn_id))
    if mark:
        db.run("INSERT INTO marks VALUES (?, ?, ?, ?)", (session_id, turn_id, *mark))
    db.run(
        "INSERT INTO mark_times VALUES (?, ?, ?) "
        "ON CONFLICT (session_id, turn_id) DO UPDATE SET marked_at = excluded.marked_at",
        (session_id, turn_id, time.time() if at is None else at),
    )
    changes.record(db, "updated", sorted(before ^ _rows(db)))
    return bool(had)


def turns_starting_with(db: Transaction, prefix: str) -> list[tuple[int, str]]:
    """For the turns with a piece whose id starts so: the session, and the id of the first piece."""
    return db.run(
        "SELECT DISTINCT session_id, (SELECT f.public_id FROM passages f WHERE f.thread = p.thread "
        "AND f.record = p.record ORDER BY f.position LIMIT 1) FROM passages p "
        "WHERE kind = 'turn' AND public_id BETWEEN ? AND ?",
        (prefix.ljust(16, "0"), prefix.ljust(16, "f")),
    )


def forget(db: Transaction, session_ids: Sequence[int], turn_ids: Sequence[str]) -> None:
    for table in ("marks", "mark_times"):
        db.run_in(f"DELETE FROM {table} WHERE session_id IN (*?)", session_ids)
        db.run_in(f"DELETE FROM {table} WHERE turn_id IN (*?)", turn_ids)


def clear_reasons(db: Transaction, quotes: Callable[[str], bool]) -> None:
    reasons = [reason for (reason,) in db.run("SELECT DISTINCT reason FROM marks") if quotes(reason)]
    db.run_in("UPDATE marks SET reason = '' WHERE reason IN (*?)", reasons)


def _rows(db: Transaction) -> set[int]:
    return {row for row, *_ in db.run(_MARKED)}
