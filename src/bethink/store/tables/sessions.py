"""Sessions, live or read from logs: who descends from whom, and when and why each one's label rose."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bethink.core.trust import Labels, strictest
from bethink.store.catalog import new_ids
from bethink.store.database import Row, Transaction
from bethink.store.tables import memory_files, turns
from bethink.store.tables.passages import forgotten_among, label_columns, labels_from

_SELECT = "SELECT id, harness, name, scope, parent_id, is_subagent, epoch, title, folder FROM sessions"


@dataclass(frozen=True, slots=True)
class SessionRow:
    id: int
    harness: str
    name: str  # the harness's id for it
    scope: str  # empty, unless it is from a log whose sessions are kept apart from the real ones
    parent_id: int | None
    is_subagent: bool
    epoch: int
    title: str
    folder: str  # where it was started, which is where it can be resumed


@dataclass(frozen=True, slots=True)
class StoredLabelChange:
    time: float
    labels: Labels
    cause: str
    in_own_log: bool = False  # shown by the session's log, rather than reported by a hook, a call or a relative


def find(db: Transaction, harness: str, name: str, scope: str = "") -> SessionRow | None:
    rows = db.run(f"{_SELECT} WHERE harness = ? AND name = ? AND scope = ?", (harness, name, scope))
    return _session(rows[0]) if rows else None


def find_or_create(db: Transaction, harness: str, name: str, scope: str = "") -> SessionRow:
    if found := find(db, harness, name, scope):
        return found
    created = SessionRow(new_ids(db, "sessions")[0], harness, name, scope, None, False, 0, "", "")
    db.run("INSERT INTO sessions (id, harness, name, scope) VALUES (?, ?, ?, ?)", (created.id, harness, name, scope))
    return created


def named(db: Transaction, name: str) -> list[SessionRow]:
    """The sessions of this name, in any harness and scope."""
    return [_session(row) for row in db.run(f"{_SELECT} WHERE name = ? ORDER BY id", (name,))]


def by_ids(db: Transaction, ids: Sequence[int]) -> dict[int, SessionRow]:
    return {row[0]: _session(row) for row in db.run_in(f"{_SELECT} WHERE id IN (*?)", ids)}


def describe(db: Transaction, session_id: int, title: str, folder: str) -> None:
    """Keep the latest title and the first folder. A title that the owner had forgotten stays away."""
    if forgotten_among(db, [title_mark(session_id)]):
        title = ""
    db.run(
        "UPDATE sessions SET title = coalesce(nullif(?, ''), title), folder = coalesce(nullif(folder, ''), ?) "
        "WHERE id = ?",
        (title, folder, session_id),
    )


def title_mark(session_id: int) -> str:
    """What stands for a session's title among the forgotten ids."""
    return f"title {session_id}"


def reach_epoch(db: Transaction, session_id: int, epoch: int) -> None:
    """A hook and the log both tell of a compaction, so the epoch is set rather than counted."""
    db.run("UPDATE sessions SET epoch = ? WHERE id = ? AND epoch < ?", (epoch, session_id, epoch))


def rises(db: Transaction, session_id: int) -> list[StoredLabelChange]:
    rows = db.run(
        "SELECT risen_at, class, untrusted, cause, in_own_log FROM session_rises "
        "WHERE session_id = ? ORDER BY risen_at",
        (session_id,),
    )
    return [StoredLabelChange(time, labels_from(*labels), cause, bool(own)) for time, *labels, cause, own in rows]


def label(db: Transaction, session_id: int) -> Labels:
    """All that a session is known to have read: `UNLABELLED` if that is nothing."""
    return strictest(rise.labels for rise in rises(db, session_id))


def adds_nothing(rise: StoredLabelChange, known: Iterable[StoredLabelChange]) -> bool:
    by_then = strictest(earlier.labels for earlier in known if earlier.time <= rise.time)
    return by_then | rise.labels == by_then


def raise_label(db: Transaction, session_id: int, rise: StoredLabelChange) -> None:
    """Store a rise with all that follows from it, whatever order the news comes in.

    The session's later turns and notes take it, as do its heirs. So does a subagent's parent, to which it will report.
    """
    waiting = [(session_id, rise)]
    while waiting:
        session_id, rise = waiting.pop()
        if adds_nothing(rise, rises(db, session_id)):
            continue
        db.run(
            "INSERT INTO session_rises VALUES (?, ?, ?, ?, ?, ?)",
            (session_id, rise.time, *label_columns(rise.labels), rise.cause, int(rise.in_own_log)),
        )
        turns.raise_after(db, session_id, rise.time, rise.labels)
        memory_files.raise_notes_after(db, session_id, rise.time, rise.labels)
        heirs = db.run("SELECT id FROM sessions WHERE parent_id = ? AND inherits_until >= ?", (session_id, rise.time))
        waiting += [(heir, _passed_on(rise, "its parent")) for (heir,) in heirs]
        parents = db.run("SELECT parent_id FROM sessions WHERE id = ? AND is_subagent = 1", (session_id,))
        waiting += [(parent, _passed_on(rise, "a subagent")) for (parent,) in parents]


def set_parent(db: Transaction, session_id: int, parent_id: int, *, is_subagent: bool = False) -> None:
    """The first parent stays. Follow with `inherit`."""
    db.run(
        "UPDATE sessions SET parent_id = ?, is_subagent = ? WHERE id = ? AND parent_id IS NULL",
        (parent_id, int(is_subagent), session_id),
    )
    for rise in rises(db, session_id) if is_subagent else ():
        raise_label(db, parent_id, _passed_on(rise, "a subagent"))


def inherit(db: Transaction, session_id: int, until: float) -> None:
    """Take on what the parent had read by a time: when the session was forked, or last given work."""
    db.run(
        "UPDATE sessions SET inherits_until = ? WHERE id = ? AND coalesce(inherits_until, -1) < ?",
        (until, session_id, until),
    )
    parent_id = db.value("SELECT parent_id FROM sessions WHERE id = ?", (session_id,))
    for rise in rises(db, parent_id) if parent_id else ():
        if rise.time <= until:
            raise_label(db, session_id, _passed_on(rise, "its parent"))


def _passed_on(rise: StoredLabelChange, relative: str) -> StoredLabelChange:
    cause = rise.cause.removeprefix("its parent: ").removeprefix("a subagent: ")
    return StoredLabelChange(rise.time, rise.labels, f"{relative}: {cause}")


def _session(row: Row) -> SessionRow:
    session_id, harness, name, scope, parent_id, is_subagent, epoch, title, folder = row
    return SessionRow(session_id, harness, name, scope, parent_id, bool(is_subagent), epoch, title, folder)
