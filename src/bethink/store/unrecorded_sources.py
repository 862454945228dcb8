"""Names the sources that format 1 did not record, once a session's log has been read again from its start."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from bethink.core.taint import UNRECORDED
from bethink.store.database import Transaction
from bethink.store.tables import kept, sessions, taint_graph, vouches
from bethink.store.tables.sessions import StoredLabelChange

RepositoriesOf = Callable[[str, float], list[str]]  # given a folder and a time

# A hook reports a call a moment after the log has it, or after the owner has been asked about it.
_HOOK_LAG_SECONDS = 60.0


def sessions_of_log(db: Transaction, source_id: int) -> list[int]:
    """Those that still have such a source."""
    rows = db.run(
        "SELECT DISTINCT session_id FROM session_rises r WHERE source = ? "
        "AND EXISTS (SELECT 1 FROM passages WHERE thread = -r.session_id AND source_id = ?)",
        (UNRECORDED, source_id),
    )
    return [session_id for (session_id,) in rows]


def name_from_log(db: Transaction, source_id: int, repositories_of: RepositoriesOf) -> None:
    """A rise that the log does not bear out, such as one that only a hook reported, stays unknown.

    So do all, if the log has lost turns.
    """
    if kept.shortened_among(db, [source_id]):
        return
    for session_id in sessions_of_log(db, source_id):
        if _has_no_other_log(db, session_id, source_id):
            _take_from_relatives(db, session_id)
            _name(db, session_id, repositories_of)
    if vouches.every(db):
        taint_graph.settle(db)


def _has_no_other_log(db: Transaction, session_id: int, source_id: int) -> bool:
    """None, that is, which is still as format 1 read it."""
    return not db.run(
        "SELECT 1 FROM sources WHERE id <> ? AND substr(fingerprint, 1, 7) = 'logs/1/' "
        "AND id IN (SELECT source_id FROM passages WHERE thread = ?)",
        (source_id, -session_id),
    )


def _take_from_relatives(db: Transaction, session_id: int) -> None:
    """Format 1 passed nothing on to a session that was tainted already."""
    for (subagent,) in db.run("SELECT id FROM sessions WHERE parent_id = ? AND is_subagent = 1", (session_id,)):
        sessions.set_parent(db, subagent, session_id, is_subagent=True)
    if (until := db.value("SELECT inherits_until FROM sessions WHERE id = ?", (session_id,))) is not None:
        sessions.inherit(db, session_id, until)


def _name(db: Transaction, session_id: int, repositories_of: RepositoriesOf) -> None:
    known = sessions.rises(db, session_id)
    named = [rise for rise in known if rise.source not in (None, UNRECORDED)]
    for old in (rise for rise in known if rise.source == UNRECORDED):
        same = (rise for rise in named if _is_same_event(old, rise))
        if new := next(same, None) or _as_sent(db, session_id, old, repositories_of):
            db.run(
                "UPDATE session_rises SET source = ?, via = ? "
                "WHERE session_id = ? AND source = ? AND risen_at = ? AND cause = ?",
                (new.source, new.via, session_id, UNRECORDED, old.time, old.cause),
            )


def _as_sent(
    db: Transaction, session_id: int, old: StoredLabelChange, repositories_of: RepositoriesOf
) -> StoredLabelChange | None:
    """Format 1 also tainted for `gh pr create`, which only sends. A vouch for the session's repository lifts that."""
    folder = sessions.by_ids(db, [session_id])[session_id].folder
    if not (folder and old.in_own_log and old.cause.startswith(("ran gh ", "ran glab "))):
        return None
    return next((replace(old, source=name) for name in repositories_of(folder, old.time)), None)


def _is_same_event(old: StoredLabelChange, new: StoredLabelChange) -> bool:
    if old.in_own_log:
        return new.in_own_log and new.time == old.time
    return new.cause == old.cause and abs(old.time - new.time) <= _HOOK_LAG_SECONDS
