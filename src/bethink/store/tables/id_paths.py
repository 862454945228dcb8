"""Ids follow from a file's path. A file whose collection was re-pointed goes on using the path that it had first."""

from __future__ import annotations

import os

from bethink.store.database import Transaction
from bethink.workspace.paths import file_stem

# What else is filed under a path, and goes with the file.
_BY_PATH = ("written_files", "session_logs")


def every(db: Transaction, machine: str) -> dict[str, str]:
    rows = db.run("SELECT path, id_path FROM id_paths WHERE machine = ?", (machine,))
    return {os.fsdecode(bytes(path)): os.fsdecode(bytes(id_path)) for path, id_path in rows}


def of(db: Transaction, machine: str, path: str) -> str:
    found = db.value("SELECT id_path FROM id_paths WHERE machine = ? AND path = ?", (machine, os.fsencode(path)))
    return path if found is None else os.fsdecode(bytes(found))


def move_source(db: Transaction, machine: str, old: str, new: str) -> None:
    """No source may be at `new`."""
    before, after = os.fsencode(old), os.fsencode(new)
    # A file that comes to lie at the old path must not get the same ids.
    rows = [(machine, after, os.fsencode(of(db, machine, old))), (machine, before, os.urandom(8).hex().encode())]
    db.run_many(
        "INSERT INTO id_paths VALUES (?, ?, ?) ON CONFLICT (machine, path) DO UPDATE SET id_path = excluded.id_path",
        rows,
    )
    sql = "UPDATE sources SET path = ?, stem = ? WHERE machine = ? AND path = ?"
    db.run(sql, (after, file_stem(new).casefold(), machine, before))
    for table in _BY_PATH:
        if not db.run(f"SELECT 1 FROM {table} WHERE machine = ? AND path = ?", (machine, after)):
            db.run(f"UPDATE {table} SET path = ? WHERE machine = ? AND path = ?", (after, machine, before))
