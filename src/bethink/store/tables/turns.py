"""The passages that are turns, seen as threads. A turn is one passage or several, which share its `record`."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from bethink.core.records import Passage, passage_id
from bethink.core.roles import SESSION_ROLES
from bethink.core.taint import Taint
from bethink.core.trust import Labels
from bethink.store import changes
from bethink.store.database import Transaction, placeholders
from bethink.store.tables import passage_taints, passages
from bethink.store.tables.passages import labels_from

_FIRST_PAGE, _LARGEST_PAGE = 500, 20_000  # turns


class ThreadSummary(NamedTuple):
    session_id: int
    turns: int
    first_time: float
    last_time: float
    labels: Labels  # the strictest among its turns
    first_row: int
    first_owner_row: int | None


def next_place(db: Transaction, session_id: int) -> tuple[int, int]:
    """The `position` and `record` that a session's next turn gets."""
    last = db.run(
        "SELECT position, record FROM passages WHERE thread = ? ORDER BY position DESC LIMIT 1", (-session_id,)
    )
    return (last[0][0] + 1, last[0][1] + 1) if last else (0, 0)


def first_turn(db: Transaction, session_id: int) -> tuple[str | None, int | None]:
    """The `ref` and the source of a session's first turn."""
    rows = db.run("SELECT ref, source_id FROM passages WHERE thread = ? ORDER BY position LIMIT 1", (-session_id,))
    return (rows[0][0], rows[0][1]) if rows else (None, None)


def content_mark(session: str, time: float, first_piece: str) -> str:
    """What stands among the forgotten ids for a turn of a log that is kept apart, whose own id follows its path."""
    return passage_id("said", session, float(time), first_piece)


def last_time(db: Transaction, session_id: int) -> float | None:
    sql = "SELECT created_at FROM passages WHERE thread = ? ORDER BY position DESC LIMIT 1"
    time: float | None = db.value(sql, (-session_id,))
    return time


def raise_after(db: Transaction, session_id: int, time: float, taint: Taint) -> None:
    """Taint what a session itself said after a time: all from the first such turn on, as a clock can go back."""
    found = db.run(
        f"SELECT id FROM passages WHERE thread = ? AND role IN ({placeholders(len(SESSION_ROLES))}) "
        "AND position >= (SELECT min(position) FROM passages WHERE thread = ? AND created_at > ?)",
        (-session_id, *SESSION_ROLES, -session_id, time),
    )
    passage_taints.add(db, [row for (row,) in found], taint)


def last_record_by(db: Transaction, session_id: int, time: float) -> int:
    """-1 if the session has no turn that early."""
    sql = "SELECT coalesce(max(record), -1) FROM passages WHERE thread = ? AND created_at <= ?"
    return int(db.value(sql, (-session_id, time)))


def close_gaps(db: Transaction, session_id: int, inserted: Collection[str] = ()) -> None:
    """Number a session's passages without gaps again, after some were deleted or cut anew.

    `inserted` are the ids of turns that were given the record of the turn before them. Each gets one of its own.
    """
    sql = "SELECT id, public_id, position, record FROM passages WHERE thread = ? ORDER BY record, position"
    rows = db.run(sql, (-session_id,))
    moved, shift = [], 0
    for position, (row, public_id, old_position, record) in enumerate(rows):
        shift += public_id in inserted
        if shift or position != old_position:
            moved.append((position, record + shift, row))
    db.run_many("UPDATE passages SET position = ?, record = ? WHERE id = ?", moved)
    changes.record(db, "updated", [row for *_, row in moved])
    if not rows:
        db.run("UPDATE sessions SET title = '', folder = '' WHERE id = ?", (session_id,))


def projects(db: Transaction) -> list[str]:
    rows = db.run("SELECT DISTINCT project FROM passages WHERE thread < 0 AND project IS NOT NULL")
    return [project for (project,) in rows]


def logs_of_projects(db: Transaction, names: Sequence[str]) -> list[int]:
    rows = db.run_in("SELECT DISTINCT source_id FROM passages WHERE thread < 0 AND project IN (*?)", names)
    return sorted({source_id for (source_id,) in rows if source_id})


def delete_projects(db: Transaction, names: Sequence[str], spared_logs: Collection[int]) -> None:
    rows = db.run_in("SELECT id, session_id, source_id FROM passages WHERE thread < 0 AND project IN (*?)", names)
    _delete(db, [(row, session_id) for row, session_id, source_id in rows if source_id not in spared_logs])


def message_ids(db: Transaction, source_id: int) -> set[str]:
    sql = "SELECT public_id FROM passages WHERE source_id = ? AND role IN ('owner', 'assistant', 'other')"
    return {public_id for (public_id,) in db.run(sql, (source_id,))}


def delete_turn(db: Transaction, first_piece_id: str) -> None:
    sql = (
        "SELECT piece.id, piece.session_id FROM passages piece JOIN passages head "
        "ON piece.thread = head.thread AND piece.record = head.record WHERE head.public_id = ?"
    )
    _delete(db, db.run(sql, (first_piece_id,)))


def delete_outputs(db: Transaction) -> None:
    """What commands printed. Of an error, the first piece stays."""
    sql = (
        "SELECT id, session_id FROM passages piece WHERE thread < 0 AND (role = 'output' OR (role = 'error' AND EXISTS "
        "(SELECT 1 FROM passages WHERE thread = piece.thread AND position = piece.position - 1 "
        "AND record = piece.record)))"
    )
    _delete(db, db.run(sql))


# The turns that the log `r.source_id` repeats: those of their holder, from the first to the last that it has too.
REPEATED_ROWS = (
    "SELECT p.id FROM repeated_logs r JOIN passages p ON p.source_id = r.holder_id "
    "AND p.created_at BETWEEN r.first_time AND r.last_time"
)


def note_repeats(db: Transaction, source_id: int, repeated: Sequence[Passage]) -> None:
    """`repeated` are stored as the turns of other logs."""
    for holder_id in {each.source_id for each in repeated if each.source_id}:
        pair, where = (holder_id, source_id), "WHERE holder_id = ? AND source_id = ?"
        db.run("INSERT INTO repeated_logs (holder_id, source_id) VALUES (?, ?) ON CONFLICT DO NOTHING", pair)
        (known,) = db.run(f"SELECT first_time, last_time FROM repeated_logs {where}", pair)
        times = [each.created_at for each in repeated if each.source_id == holder_id]
        times += [each for each in known if each is not None]
        if (span := (min(times), max(times))) != tuple(known):
            db.run(f"UPDATE repeated_logs SET first_time = ?, last_time = ? {where}", (*span, *pair))
            rows = db.run(
                "SELECT id FROM passages WHERE source_id = ? AND created_at BETWEEN ? AND ?", (holder_id, *span)
            )
            changes.record(db, "updated", [row for (row,) in rows])


def repeated_by(db: Transaction, source_ids: Sequence[int]) -> list[int]:
    return [row for (row,) in db.run_in(f"{REPEATED_ROWS} WHERE r.source_id IN (*?)", source_ids)]


def delete_of_sources(db: Transaction, source_ids: Sequence[int]) -> None:
    """Delete the turns of logs that are being removed. Other logs that also hold them are marked to be read again."""
    _delete(db, db.run_in("SELECT id, session_id FROM passages WHERE kind = 'turn' AND source_id IN (*?)", source_ids))
    db.run_in(
        "UPDATE sources SET resume_at = NULL, fingerprint = '' "
        "WHERE id IN (SELECT source_id FROM repeated_logs WHERE holder_id IN (*?))",
        source_ids,
    )
    changes.record(db, "updated", repeated_by(db, source_ids))
    db.run_in("DELETE FROM repeated_logs WHERE holder_id IN (*?)", source_ids)


def summaries(db: Transaction, session_ids: Sequence[int]) -> list[ThreadSummary]:
    """Of those that have turns, the latest first."""
    rows = db.run_in(
        "SELECT session_id, count(DISTINCT record), min(created_at), max(created_at), max(class), max(untrusted), "
        "min(id), min(CASE WHEN role = 'owner' THEN id END) FROM passages WHERE thread IN (*?) GROUP BY session_id",
        [-each for each in session_ids],
    )
    found = [ThreadSummary(*row[:4], labels_from(*row[4:6]), *row[6:]) for row in rows]  # type: ignore[call-arg]
    return sorted(found, key=lambda each: (each.last_time, each.session_id), reverse=True)


def latest_first(db: Transaction) -> Iterator[ThreadSummary]:
    """Every session that has turns. It goes back through the turns only as far as its reader does."""
    sql = "SELECT created_at, thread FROM passages WHERE thread < 0 AND created_at {} ? ORDER BY created_at DESC"
    seen, before, size = set[int](), math.inf, _FIRST_PAGE
    while page := db.run(sql.format("<") + " LIMIT ?", (before, size)):
        before, size = page[-1][0], min(2 * size, _LARGEST_PAGE)
        threads = {thread for _, thread in page + db.run(sql.format("="), (before,))} - seen
        yield from summaries(db, [-thread for thread in threads])
        seen |= threads


def _delete(db: Transaction, rows_and_sessions: Sequence[tuple[int, ...]]) -> None:
    passages.delete(db, [row for row, _ in rows_and_sessions])
    for session_id in {session_id for _, session_id in rows_and_sessions}:
        close_gaps(db, session_id)
