"""Which machine owns what, and handing that on to another."""

from __future__ import annotations

import os

from bethink.store.catalog import set_setting, setting
from bethink.store.database import Transaction

_TABLES = (
    "collections",
    "sources",
    "written_files",
    "command_runs",
    "session_logs",
    "kept_labels",
    "likenesses",
    "id_paths",
)


def id_seed(db: Transaction, machine: str) -> str:
    """What goes into the ids of a machine's passages: the first name that it had."""
    seed = setting(db, _key(machine))
    return machine if seed is None else seed


def hand_over(db: Transaction, old: str, new: str) -> None:
    """Give one machine's files to another, unless that has its own here. Their ids stay, also when read again."""
    if any(db.run(f"SELECT 1 FROM {table} WHERE machine = ? LIMIT 1", (new,)) for table in _TABLES):
        return
    for table in _TABLES:
        db.run(f"UPDATE {table} SET machine = ? WHERE machine = ?", (new, old))
    seed = id_seed(db, old)
    set_setting(db, _key(old), os.urandom(8).hex())  # Should it come back, its ids must not meet its heir's.
    set_setting(db, _key(new), seed)


def _key(machine: str) -> str:
    return f"id seed of {machine}"
