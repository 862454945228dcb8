"""The entries of memory.md and user.md."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from bethink.core.projects import split_entry, written_entry
from bethink.core.records import Passage, entry_id
from bethink.core.trust import Labels
from bethink.store.database import Transaction
from bethink.store.tables import memory_files, passages

FILES = (memory_files.MEMORY, memory_files.USER)

# An editor that is further behind than this can still add entries, but not remove them.
_REVISIONS_KEPT = 1000
_ENTRIES = "SELECT id FROM passages WHERE kind = 'identity' AND ref = ?"


class View(NamedTuple):
    """The entries that editors have, who opened a file at one revision. Only ids, so that nothing needs forgetting."""

    loaded: list[str]
    saved: list[str]  # by the last of them to save


def entries(db: Transaction, file: str) -> list[str]:
    """As they are written in the file, each with its project's marker."""
    return [written_entry(entry.text, entry.only_in) for entry in stored(db, file)]


def stored(db: Transaction, file: str) -> list[Passage]:
    found = passages.by_rows(db, [row for (row,) in db.run(_ENTRIES, (file,))])
    return sorted(found.values(), key=lambda entry: entry.position)


def set_entries(db: Transaction, file: str, texts: Sequence[str]) -> None:
    """Make these the file's entries, as its next revision."""
    old = {written_entry(entry.text, entry.only_in): (entry.row, entry.position) for entry in stored(db, file)}
    new, moved = [], []
    for position, text in enumerate(texts):
        row, old_position = old.pop(text, (None, position))
        if row is None:
            words, only_in = split_entry(text)
            entry = Passage(entry_id(file, text), "identity", "markdown", words, time.time(), Labels(), position)
            new.append(replace(entry, ref=file, only_in=only_in))
        elif old_position != position:
            moved.append((position, row))
    passages.delete(db, [row for row, _ in old.values()])
    db.run_many("UPDATE passages SET position = ? WHERE id = ?", moved)  # No index or filter reads it.
    passages.insert(db, new)
    revision = memory_files.revise(db, file)
    ids = [entry_id(file, text) for text in texts]
    remember_view(db, file, revision, View(ids, ids))
    db.run("DELETE FROM identity_revisions WHERE name = ? AND revision <= ?", (file, revision - _REVISIONS_KEPT))


def remember_view(db: Transaction, file: str, revision: int, view: View) -> None:
    db.run(
        "INSERT INTO identity_revisions VALUES (?, ?, ?) "
        "ON CONFLICT (name, revision) DO UPDATE SET entry_ids = excluded.entry_ids",
        (file, revision, json.dumps(view.loaded if view.loaded == view.saved else view._asdict())),
    )


def view(db: Transaction, file: str, revision: int) -> View:
    if db.damaged("identity_revisions", "revision", [revision]):
        return View([], [])  # Then no entry counts as one that the owner deleted.
    sql = "SELECT entry_ids FROM identity_revisions WHERE name = ? AND revision = ?"
    stored = json.loads(db.value(sql, (file, revision)) or "[]")
    return View(**stored) if isinstance(stored, dict) else View(stored, stored)
