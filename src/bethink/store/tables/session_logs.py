"""Where a session's logs are."""

from __future__ import annotations

import os

from bethink.store.database import Transaction


def cursors(db: Transaction, machine: str, session_id: int) -> dict[str, str]:
    """The logs that were reported, each with how far it has been searched for labels."""
    sql = "SELECT path, resume_at FROM session_logs WHERE session_id = ? AND machine = ?"
    return {os.fsdecode(bytes(path)): resume_at for path, resume_at in db.run(sql, (session_id, machine))}


def save(db: Transaction, machine: str, session_id: int, path: str, resume_at: str) -> None:
    db.run(
        "INSERT INTO session_logs VALUES (?, ?, ?, ?) "
        "ON CONFLICT (session_id, machine, path) DO UPDATE SET resume_at = excluded.resume_at",
        (session_id, machine, os.fsencode(path), resume_at),
    )


def is_reported(db: Transaction, machine: str, path: str) -> bool:
    return bool(db.run("SELECT 1 FROM session_logs WHERE machine = ? AND path = ?", (machine, os.fsencode(path))))


def indexed(db: Transaction, machine: str, session_id: int) -> list[str]:
    """The logs from which turns of the session have been stored."""
    rows = db.run(
        "SELECT path FROM sources WHERE machine = ? AND id IN (SELECT source_id FROM passages WHERE thread = ?)",
        (machine, -session_id),
    )
    return [os.fsdecode(bytes(path)) for (path,) in rows]
