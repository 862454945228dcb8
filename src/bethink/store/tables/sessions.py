"""Sessions, live or read from logs: who descends from whom, and when and why each one's label rose."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from bethink.core.taint import UNKNOWN, Taint, session_in, session_source
from bethink.core.trust import STRICTEST, Labels, Sensitivity, strictest
from bethink.store.catalog import new_ids
from bethink.store.database import Row, Transaction
from bethink.store.tables import memory_files, taint_graph, turns
from bethink.store.tables.passages import forgotten_among, label_columns, labels_from
from bethink.store.tables.vouches import Cover

_OF_A_RISE = "risen_at, class, untrusted, cause, in_own_log, source, via, vouch, vouched_until"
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
    # What it read, even if that is vouched for. Untrusted labels without a source have an unknown one.
    source: str | None = None
    via: str = ""  # the note or the file in which it read that
    vouch: str = ""  # the vouch for the session that was given, and perhaps withdrawn, when this was known
    vouched_until: float | None = None  # how far the session had come by then

    @property
    def is_reading(self) -> bool:
        return self.source is not None or self.labels.untrusted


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
    rows = db.run(f"SELECT {_OF_A_RISE} FROM session_rises WHERE session_id = ? ORDER BY risen_at", (session_id,))
    return [StoredLabelChange(row[0], labels_from(*row[1:3]), row[3], bool(row[4]), *row[5:]) for row in rows]


def is_damaged(db: Transaction, session_id: int) -> bool:
    return bool(db.damaged("session_rises", "session_id", [session_id]))


def label(db: Transaction, session_id: int) -> Labels:
    """All that a session is known to have read: `UNLABELLED` if that is nothing."""
    return STRICTEST if is_damaged(db, session_id) else strictest(rise.labels for rise in rises(db, session_id))


def adds_nothing(rise: StoredLabelChange, known: Iterable[StoredLabelChange]) -> bool:
    by_then = [earlier for earlier in known if earlier.time <= rise.time]
    if rise.labels.sensitivity > max((each.labels.sensitivity for each in by_then), default=Sensitivity.PUBLIC):
        return False
    return _source_of(rise) is None or any(_is_same_reading(rise, each) for each in by_then)


def _source_of(rise: StoredLabelChange) -> str | None:
    return UNKNOWN if rise.source is None and rise.labels.untrusted else rise.source


def _is_same_reading(rise: StoredLabelChange, known: StoredLabelChange) -> bool:
    """To read a source again after the owner has vouched for the session is news."""
    is_since_vouch = known.vouched_until is not None and rise.time > known.vouched_until
    return (_source_of(rise), rise.via) == (_source_of(known), known.via) and not is_since_vouch


def now_for(known: Iterable[StoredLabelChange]) -> float:
    """The time of a rise that happens now. It is after any vouch for the session, whatever the clock says."""
    return max([time.time(), *(each.vouched_until + 0.001 for each in known if each.vouched_until is not None)])


def raise_label(db: Transaction, session_id: int, *news: StoredLabelChange) -> None:
    """Store rises with all that follows from them, whatever order the news comes in.

    The session's later turns and notes take them, as do its heirs. So does a subagent's parent, which it reports to.
    """
    waiting = [(session_id, rise) for rise in reversed(news)]
    known: dict[int, list[StoredLabelChange]] = {}
    is_unsettled = False
    while waiting:
        session_id, rise = waiting.pop()
        earlier = known[session_id] = known.get(session_id) or rises(db, session_id)
        if adds_nothing(rise, earlier):
            continue
        rise = _judged(db, rise, earlier)
        is_unsettled |= _spoils_cover(rise, earlier)
        earlier.append(rise)
        db.run(
            f"INSERT INTO session_rises (session_id, {_OF_A_RISE}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(session_id, rise.time, *label_columns(rise.labels), rise.cause, int(rise.in_own_log)),
                *(rise.source, rise.via, rise.vouch, rise.vouched_until),
            ),
        )
        sources = [] if rise.source is None else [session_source(session_id, rise.time)]
        taint = Taint(rise.labels.sensitivity, frozenset(sources))
        turns.raise_after(db, session_id, rise.time, taint)
        memory_files.raise_notes_after(db, session_id, rise.time, taint)
        heirs = db.run("SELECT id FROM sessions WHERE parent_id = ? AND inherits_until >= ?", (session_id, rise.time))
        parents = db.run("SELECT parent_id FROM sessions WHERE id = ? AND is_subagent = 1", (session_id,))
        for relatives, relation in ((heirs, "its parent"), (parents, "a subagent")):
            waiting += [
                (each, passed) for (each,) in relatives for passed in passed_on(session_id, [rise], each, relation)
            ]
    if is_unsettled:
        taint_graph.settle(db)


def _judged(db: Transaction, rise: StoredLabelChange, known: Iterable[StoredLabelChange]) -> StoredLabelChange:
    """With the label that its source has now. A log may show a read a little before the hook that reported it."""
    if (source := _source_of(rise)) is None:
        return rise
    twin = next((each for each in known if each.vouch and _is_same_reading(rise, each)), None)
    vouch, until = (twin.vouch, twin.vouched_until) if twin else ("", None)
    cover = Cover(db)
    labels = Labels(rise.labels.sensitivity, vouch not in cover.names and cover.taints(source, rise.via))
    return replace(rise, labels=labels, source=source, vouch=vouch, vouched_until=until)


def _spoils_cover(rise: StoredLabelChange, known: Sequence[StoredLabelChange]) -> bool:
    """Whether it comes late into a time in which vouches had kept the session clean, for others to rely on."""
    tainted_since = min((each.time for each in known if each.labels.untrusted), default=math.inf)
    return rise.labels.untrusted and any(
        each.source is not None and rise.time <= each.time < tainted_since for each in known
    )


def set_parent(db: Transaction, session_id: int, parent_id: int, *, is_subagent: bool = False) -> None:
    """The first parent stays. Follow with `inherit`."""
    db.run(
        "UPDATE sessions SET parent_id = ?, is_subagent = ? WHERE id = ? AND parent_id IS NULL",
        (parent_id, int(is_subagent), session_id),
    )
    if is_subagent:
        raise_label(db, parent_id, *passed_on(session_id, rises(db, session_id), parent_id, "a subagent"))


def inherit(db: Transaction, session_id: int, until: float) -> None:
    """Take on what the parent had read by a time: when the session was forked, or last given work."""
    db.run(
        "UPDATE sessions SET inherits_until = ? WHERE id = ? AND coalesce(inherits_until, -1) < ?",
        (until, session_id, until),
    )
    if parent_id := db.value("SELECT parent_id FROM sessions WHERE id = ?", (session_id,)):
        by_then = [rise for rise in rises(db, parent_id) if rise.time <= until]
        raise_label(db, session_id, *passed_on(parent_id, by_then, session_id, "its parent"))


def passed_on(giver: int, its_rises: Iterable[StoredLabelChange], taker: int, relation: str) -> list[StoredLabelChange]:
    """The taker's source is the giver, so that vouching for either that or what it read is enough."""
    passed = []
    for rise in its_rises:
        came_from = session_in(rise.source or "")
        is_news = rise.is_reading and not (came_from and came_from[0] == taker)
        cause = rise.cause.removeprefix("its parent: ").removeprefix("a subagent: ")
        source = session_source(giver, rise.time) if is_news else None
        passed.append(
            StoredLabelChange(rise.time, Labels(rise.labels.sensitivity), f"{relation}: {cause}", source=source)
        )
    return passed


def mark_vouched(db: Transaction, session_id: int, vouch: str) -> None:
    """A vouch for a session covers what it is known to have read, and nothing that it goes on to read."""
    reached = turns.last_time(db, session_id) or time.time()
    until = max([reached, *(rise.time for rise in rises(db, session_id))])
    sql = "UPDATE session_rises SET vouch = ?, vouched_until = ? WHERE session_id = ? AND source IS NOT NULL"
    db.run(sql, (vouch, until, session_id))


def _session(row: Row) -> SessionRow:
    session_id, harness, name, scope, parent_id, is_subagent, epoch, title, folder = row
    return SessionRow(session_id, harness, name, scope, parent_id, bool(is_subagent), epoch, title, folder)
