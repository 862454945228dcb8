"""What a session has in its context already, since it said it or was given it in the epoch in progress."""

from __future__ import annotations

from collections.abc import Sequence

from bethink.store.database import Transaction
from bethink.store.tables import live_sessions
from bethink.store.tables.sessions import SessionRow


def own_rows(db: Transaction, session: SessionRow, now: float) -> list[int]:
    """Its turns and notes of this epoch, its subagents' turns, and those that it took over as a fork."""
    started = live_sessions.epoch_start(db, session.id)
    # A log may count fewer compactions than were reported, as the plain format does, so time decides as well.
    rows = db.run(
        "SELECT id FROM passages WHERE thread = ? AND (epoch >= ? OR created_at BETWEEN ? AND ?)",
        (-session.id, session.epoch, started, now),
    )
    sql = "SELECT id FROM passages WHERE kind = 'note' AND session_id = ? AND epoch >= ?"
    rows += db.run(sql, (session.id, session.epoch))
    for (subagent,) in db.run("SELECT id FROM sessions WHERE parent_id = ? AND is_subagent = 1", (session.id,)):
        rows += db.run("SELECT id FROM passages WHERE thread = ? AND created_at >= ?", (-subagent, started or 0))
    if session.parent_id and started is None:
        rows += db.run(
            "SELECT id FROM passages WHERE thread = ? AND epoch >= ? "
            "AND created_at <= (SELECT inherits_until FROM sessions WHERE id = ?)",
            (-session.parent_id, session.epoch, session.id),
        )
    return [row for (row,) in rows]


def rows_of_last_messages(db: Transaction, session_id: int, count: int) -> list[int]:
    """With the calls and all else that stands among them."""
    sql = "SELECT DISTINCT record FROM passages WHERE thread = ? AND role IN ('owner', 'assistant', 'other')"
    records = db.run(f"{sql} ORDER BY record DESC LIMIT ?", (-session_id, min(count, 2**31 - 1)))
    first = records[-1][0] if records else 0
    return [row for (row,) in db.run("SELECT id FROM passages WHERE thread = ? AND record >= ?", (-session_id, first))]


def given_ids(db: Transaction, session: SessionRow) -> set[str]:
    """The ids of the passages that it was given, and of all others with the same text."""
    rows = db.run(
        "SELECT coalesce(same.public_id, given.public_id) FROM given "  # A shared space's are in no row here.
        "LEFT JOIN passages one ON one.public_id = given.public_id "
        "LEFT JOIN passages same ON same.text_hash = one.text_hash WHERE given.session_id = ? AND given.epoch = ?",
        (session.id, session.epoch),
    )
    return {public_id for (public_id,) in rows}


def take_back(db: Transaction, passage_id: str) -> None:
    """Let it be given again."""
    db.run("DELETE FROM given WHERE public_id = ?", (passage_id,))


def give(db: Transaction, session: SessionRow, ids: Sequence[str]) -> None:
    rows = [(session.id, session.epoch, each) for each in ids]
    db.run_many("INSERT INTO given VALUES (?, ?, ?) ON CONFLICT DO NOTHING", rows)
