"""What a turn did, beyond its text: its branch, the files that it changed, and how its command ended.

The rows hang from the turn's first passage. They go when it goes, and are read under its labels.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from bethink.core.checkouts import FilePlace
from bethink.store.database import Transaction

# A command that does more than read. An unconfined one was run outside the harness's sandbox.
Action = Literal["", "command", "unconfined"]
Outcome = Literal["", "passed", "failed"]


class Facts(NamedTuple):
    branch: str = ""
    action: Action = ""
    files: tuple[FilePlace, ...] = ()


class Ending(NamedTuple):
    outcome: Outcome
    marks: Sequence[int] = ()  # of its error: see `core.failures`
    changed_nothing: bool = False


def save(db: Transaction, facts: Mapping[int, Facts]) -> None:
    """By passage. They replace what an earlier reading found."""
    delete(db, list(facts))
    db.run_many("INSERT INTO turn_facts VALUES (?, ?, ?, '')", [(row, *each[:2]) for row, each in facts.items()])
    files = [(row, *file, os.path.basename(file.path)) for row, each in facts.items() for file in each.files]
    db.run_many("INSERT INTO changed_files VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", files)


def end(db: Transaction, endings: Sequence[tuple[int, Ending]]) -> None:
    """A harness may log a result twice. A failure stands."""
    sql = "UPDATE turn_facts SET outcome = ? WHERE passage_id = ? AND outcome <> 'failed'"
    db.run_many(sql, [(ending.outcome, row) for row, ending in endings])
    marks = [(row, mark) for row, ending in endings for mark in ending.marks]
    db.run_many("INSERT INTO failure_marks VALUES (?, ?) ON CONFLICT DO NOTHING", marks)
    undone = [row for row, ending in endings if ending.changed_nothing]
    db.run_in("DELETE FROM changed_files WHERE passage_id IN (*?)", undone)


def delete(db: Transaction, rows: Sequence[int]) -> None:
    for table in ("turn_facts", "changed_files", "failure_marks"):
        db.run_in(f"DELETE FROM {table} WHERE passage_id IN (*?)", rows)
