"""What hooks have reported of sessions: their compactions, and their calls of bethink's tools."""

from __future__ import annotations

from typing import NamedTuple

from bethink.store.database import Transaction
from bethink.store.tables import sessions

_CALLS_KEPT_SECONDS = 7 * 86_400  # A call can wait for the owner's permission over a long weekend.


class HookState(NamedTuple):
    known_epoch: int
    told: frozenset[str] = frozenset()
    lacks_identity: bool = False


def progress(db: Transaction, session_id: int) -> HookState | None:
    """None if no hook has reported the session."""
    rows = db.run("SELECT known_epoch, told, lacks_identity FROM live_sessions WHERE session_id = ?", (session_id,))
    return next((HookState(epoch, frozenset(told.split()), bool(lacks)) for epoch, told, lacks in rows), None)


def save_progress(db: Transaction, session_id: int, reached: HookState) -> None:
    db.run(
        "INSERT INTO live_sessions VALUES (?, ?, ?, ?) ON CONFLICT (session_id) DO UPDATE SET "
        "known_epoch = excluded.known_epoch, told = excluded.told, lacks_identity = excluded.lacks_identity",
        (session_id, reached.known_epoch, " ".join(sorted(reached.told)), int(reached.lacks_identity)),
    )


def start_epoch(db: Transaction, session_id: int, epoch: int, time: float) -> None:
    sessions.reach_epoch(db, session_id, epoch)
    db.run(
        "INSERT INTO epoch_starts VALUES (?, ?) "
        "ON CONFLICT (session_id) DO UPDATE SET started_at = excluded.started_at",
        (session_id, time),
    )
    db.run("DELETE FROM given WHERE session_id = ? AND epoch < ?", (session_id, epoch))


def epoch_start(db: Transaction, session_id: int) -> float | None:
    started: float | None = db.value("SELECT started_at FROM epoch_starts WHERE session_id = ?", (session_id,))
    return started


def save_call(db: Transaction, harness: str, call_id: str, session_id: int, time: float) -> None:
    db.run("DELETE FROM tool_calls WHERE made_at < ?", (time - _CALLS_KEPT_SECONDS,))
    db.run(
        "INSERT INTO tool_calls VALUES (?, ?, ?, ?) ON CONFLICT (harness, call_id) DO UPDATE SET "
        "session_id = excluded.session_id, made_at = excluded.made_at",
        (harness, call_id, session_id, time),
    )


def caller_of(db: Transaction, harness: str, call_id: str) -> sessions.SessionRow | None:
    found = db.value("SELECT session_id FROM tool_calls WHERE harness = ? AND call_id = ?", (harness, call_id))
    return None if found is None else sessions.by_ids(db, [found]).get(found)


def is_reported(db: Transaction, call_id: str) -> bool:
    return db.value("SELECT 1 FROM tool_calls WHERE call_id = ? LIMIT 1", (call_id,)) is not None


def take_caller(db: Transaction, call_id: str) -> sessions.SessionRow | None:
    """The latest, of any harness."""
    found = db.value("SELECT session_id FROM tool_calls WHERE call_id = ? ORDER BY made_at DESC LIMIT 1", (call_id,))
    if found is None:
        return None
    db.run("DELETE FROM tool_calls WHERE call_id = ? AND session_id = ?", (call_id, found))
    return sessions.by_ids(db, [found]).get(found)
