"""Questions about what earlier sessions did. Nothing above the clearance is in any answer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from bethink.core.trust import Sensitivity
from bethink.store.database import Transaction, placeholders

_LAST = "FROM passages WHERE thread = -s.id AND class <= ? ORDER BY position DESC LIMIT 1"
_FIRST = "FROM passages WHERE thread = -s.id AND class <= ? ORDER BY position LIMIT 1"
_CHANGES = (
    "SELECT id, session_id, created_at, project, untrusted, file, inside, elsewhere "
    "FROM changed_files JOIN passages ON id = passage_id WHERE class <= ? AND "
)


class LastSeen(NamedTuple):
    session_id: int
    time: float
    project: str | None
    first_project: str | None


class Change(NamedTuple):
    row: int
    session_id: int
    time: float
    project: str | None  # of the file
    untrusted: bool
    file: str
    inside: str  # its path from the top of its checkout


class Deed(NamedTuple):
    """A call or a reply."""

    row: int
    role: str
    time: float
    action: str
    outcome: str


def latest_sessions(db: Transaction, clearance: Sensitivity) -> list[LastSeen]:
    """Those with turns, the latest first. Subagents are left out."""
    rows = db.run(
        "SELECT s.id, last.created_at, last.project, opening.project FROM sessions s "
        f"JOIN passages last ON last.id = (SELECT id {_LAST}) "
        f"JOIN passages opening ON opening.id = (SELECT id {_FIRST}) "
        "WHERE s.is_subagent = 0 ORDER BY last.created_at DESC, s.id DESC",
        (int(clearance), int(clearance)),
    )
    return [LastSeen(*row) for row in rows]


def last_time(db: Transaction, session_id: int, clearance: Sensitivity) -> float | None:
    sql = f"SELECT (SELECT created_at {_LAST}) FROM sessions s WHERE s.id = ?"
    time: float | None = db.value(sql, (int(clearance), session_id))
    return time


def pinned_notes(db: Transaction, clearance: Sensitivity) -> list[int]:
    """Their rows, the latest first."""
    sql = "SELECT id FROM passages WHERE kind = 'note' AND pinned = 1 AND class <= ?"
    return [row for (row,) in db.run(f"{sql} ORDER BY created_at DESC, id DESC", (int(clearance),))]


def rows_in_roles(db: Transaction, session_id: int, roles: Sequence[str], clearance: Sensitivity) -> list[int]:
    sql = f"SELECT id FROM passages WHERE thread = ? AND class <= ? AND role IN ({placeholders(len(roles))})"
    return [row for (row,) in db.run(f"{sql} ORDER BY position", (-session_id, int(clearance), *roles))]


def last_call_position(db: Transaction, session_id: int, clearance: Sensitivity) -> int:
    """-1 if it made none."""
    sql = "SELECT position FROM passages WHERE thread = ? AND class <= ? AND role = 'call' ORDER BY position DESC"
    found = db.value(f"{sql} LIMIT 1", (-session_id, int(clearance)))
    return -1 if found is None else int(found)


def next_request_time(db: Transaction, session_id: int, after: float) -> float:
    """Infinity if the owner asked nothing more."""
    sql = "SELECT min(created_at) FROM passages WHERE thread = ? AND role = 'owner' AND created_at > ?"
    return float(db.value(sql, (-session_id, after)) or "inf")


def last_branch(db: Transaction, session_id: int, clearance: Sensitivity) -> str:
    sql = "SELECT branch FROM passages JOIN turn_facts ON passage_id = id WHERE thread = ? AND class <= ?"
    return db.value(f"{sql} ORDER BY position DESC LIMIT 1", (-session_id, int(clearance))) or ""


def first_on_branch(db: Transaction, branch: str) -> int | None:
    """The row of the earliest turn on a branch of this name, which is as a rule by the session that named it."""
    sql = "SELECT id FROM turn_facts JOIN passages ON passage_id = id WHERE branch = ?"
    row: int | None = db.value(f"{sql} ORDER BY created_at, untrusted DESC LIMIT 1", (branch,))
    return row


def changes_by_session(db: Transaction, session_id: int, clearance: Sensitivity) -> list[Change]:
    """Its subagents' too."""
    subagents = db.run("SELECT id FROM sessions WHERE parent_id = ? AND is_subagent = 1", (session_id,))
    threads = [-session_id, *(-each for (each,) in subagents)]
    return _changes(db.run_in(f"{_CHANGES} thread IN (*?)", threads, (int(clearance),)))


def changes_by_rows(db: Transaction, rows: Sequence[int], clearance: Sensitivity) -> list[Change]:
    return _changes(db.run_in(f"{_CHANGES} passage_id IN (*?)", rows, (int(clearance),)))


def changes_by_name(db: Transaction, names: Sequence[str], clearance: Sensitivity) -> list[Change]:
    """Of the files with these names, in any folder."""
    return _changes(db.run_in(f"{_CHANGES} name IN (*?)", names, (int(clearance),)))


def changes_below(db: Transaction, folder: str, inside: str, clearance: Sensitivity) -> list[Change]:
    """Of the files under a folder, given as a whole path and from the top of its checkout. Each ends in a slash."""
    condition = "(substr(file, 1, CAST(? AS INTEGER)) = ? OR substr(inside, 1, CAST(? AS INTEGER)) = ?)"
    return _changes(db.run(_CHANGES + condition, (int(clearance), len(folder), folder, len(inside), inside)))


def failures_with(db: Transaction, marks: Sequence[int], clearance: Sensitivity) -> list[tuple[int, int, str | None]]:
    """The failed calls with any of these marks, the latest first: each one's row, session and project."""
    return db.run(
        "SELECT id, session_id, project FROM passages WHERE class <= ? AND id IN "
        f"(SELECT passage_id FROM failure_marks WHERE mark IN ({placeholders(len(marks))})) ORDER BY created_at DESC",
        (int(clearance), *marks),
    )


def marks_by_row(db: Transaction, rows: Sequence[int]) -> dict[int, set[int]]:
    found: dict[int, set[int]] = {row: set() for row in rows}
    for row, mark in db.run_in("SELECT passage_id, mark FROM failure_marks WHERE passage_id IN (*?)", rows):
        found[row].add(mark)
    return found


def deeds_from(db: Transaction, row: int, most: int, clearance: Sensitivity) -> list[Deed]:
    """A call and the calls and replies after it, up to the first that is above the clearance."""
    rows = db.run(
        "SELECT p.id, p.role, p.created_at, coalesce(action, ''), coalesce(outcome, ''), p.class FROM passages start "
        "JOIN passages p ON p.thread = start.thread AND p.position >= start.position "
        "LEFT JOIN turn_facts ON passage_id = p.id "
        "WHERE start.id = ? AND p.role IN ('call', 'assistant') ORDER BY p.position LIMIT ?",
        (row, most),
    )
    end = next((at for at, each in enumerate(rows) if each[-1] > clearance), len(rows))
    return [Deed(*each[:-1]) for each in rows[:end]]


def told_marks(db: Transaction, session_id: int) -> set[int]:
    return {mark for (mark,) in db.run("SELECT mark FROM told_failures WHERE session_id = ?", (session_id,))}


def tell(db: Transaction, session_id: int, marks: Sequence[int]) -> None:
    db.run_many("INSERT INTO told_failures VALUES (?, ?) ON CONFLICT DO NOTHING", [(session_id, m) for m in marks])


def _changes(rows: Sequence[tuple[int, int, float, str | None, int, str, str, str]]) -> list[Change]:
    """The earliest first."""
    found = (
        Change(row, session_id, time, elsewhere or project, bool(untrusted), file, inside)
        for row, session_id, time, project, untrusted, file, inside, elsewhere in rows
    )
    return sorted(found, key=lambda each: (each.time, each.row, each.file))
