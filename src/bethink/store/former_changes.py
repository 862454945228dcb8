"""Finds the files that the calls of a format-1 catalog changed, from their short forms.

A log that still exists is read again, and what it shows replaces this.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from bethink.core.checkouts import place_of
from bethink.store.database import Row, Transaction


def fill_in(db: Transaction) -> None:
    from bethink.policy.changes import call_worded_as, files_changed_by

    for session_id, harness, folder in db.run("SELECT id, harness, folder FROM sessions"):
        turns = db.run(
            "SELECT id, role, CASE WHEN role IN ('call', 'error') THEN body ELSE '' END "
            "FROM passages JOIN texts ON hash = text_hash WHERE thread = ? ORDER BY position",
            (-session_id,),
        )
        changed = {row: files_changed_by(call_worded_as(text, folder, harness)) for row, text in _sound_calls(turns)}
        files = [(row, *place_of(path, folder), os.path.basename(path)) for row in changed for path in changed[row]]
        db.run_many("INSERT INTO changed_files VALUES (?, ?, ?, ?, ?)", files)


def _sound_calls(turns: Sequence[Row]) -> Iterator[tuple[int, str]]:
    """An error does not name its call. It is taken for the latest one of its tool since anyone spoke."""
    calls: list[tuple[int, str]] = []
    for row, role, text in turns:
        if role == "call":
            calls.append((row, text))
        elif role == "error":
            tool = text.partition(": ")[0] + ": "
            if failed := [call for call in calls if call[1].startswith(tool)] or calls:
                calls.remove(failed[-1])
        else:
            yield from calls
            calls = []
    yield from calls
