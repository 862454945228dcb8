"""The revisions of the three Markdown files, and how far each machine's copies have followed them."""

from __future__ import annotations

from typing import NamedTuple

from bethink.core.taint import Taint
from bethink.store.catalog import last_id, new_ids
from bethink.store.database import Transaction
from bethink.store.tables import passage_taints

MEMORY, USER, NOTES = "memory.md", "user.md", "notes.md"
NAMES = (MEMORY, USER, NOTES)


class FileState(NamedTuple):
    signature: str = ""  # empty for a file that is not there
    size: int = 0
    revision: int = -1  # -1 until it is known to say just what the catalog does
    position: int = 0  # of the last note in it


def states(db: Transaction, machine: str) -> dict[str, FileState]:
    rows = db.run("SELECT name, signature, size, revision, position FROM memory_files WHERE machine = ?", (machine,))
    return dict.fromkeys(NAMES, FileState()) | {name: FileState(*state) for name, *state in rows}


def save_state(db: Transaction, machine: str, name: str, state: FileState) -> None:
    db.run("DELETE FROM memory_files WHERE machine = ? AND name = ?", (machine, name))
    db.run("INSERT INTO memory_files VALUES (?, ?, ?, ?, ?, ?)", (machine, name, *state))


def revision(db: Transaction, name: str) -> int:
    return last_id(db, name)


def wanted(db: Transaction) -> dict[str, tuple[int, int]]:
    """The revision and position that each file should have. Every call asks, so it is one statement."""
    sql = "SELECT name, value FROM counters WHERE name IN (?, ?, ?, 'notes')"
    counters: dict[str, int] = dict(db.run(sql, NAMES))
    return {name: (counters.get(name, 0), counters.get("notes", 0) if name == NOTES else 0) for name in NAMES}


def revise(db: Transaction, name: str) -> int:
    """Have a file written anew. A note that is only appended needs no new revision."""
    return new_ids(db, name)[0]


def new_note_positions(db: Transaction, count: int) -> range:
    return new_ids(db, "notes", count)


def raise_notes_after(db: Transaction, session_id: int, time: float, taint: Taint) -> None:
    """Taint the notes that a session wrote after a time, when news of what it had read comes late."""
    later = db.run(
        "SELECT id FROM passages WHERE kind = 'note' AND session_id = ? AND created_at > ?", (session_id, time)
    )
    if passage_taints.add(db, [row for (row,) in later], taint):
        revise(db, NOTES)
