"""What outlives a collection, or a move: labels, and the knowledge that a log no longer holds all its turns."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence

from bethink.core.trust import STRICTEST
from bethink.store.database import Transaction
from bethink.store.tables.collections import Collection, globs_from
from bethink.store.tables.passages import label_columns, labels_from


def places(db: Transaction, machine: str) -> list[Collection]:
    """Each as a collection without a name, which labels what it selects and holds nothing."""
    rows = db.run("SELECT path, class, untrusted, include, exclude FROM kept_labels WHERE machine = ?", (machine,))
    damaged = db.damaged("kept_labels", "path") if rows else ()
    return [
        Collection(
            *("", machine, os.fsdecode(bytes(path)), ""),
            STRICTEST if path in damaged else labels_from(sensitivity, untrusted),
            *(globs_from(include), globs_from(exclude)),
        )
        for path, sensitivity, untrusted, include, exclude in rows
    ]


def keep(db: Transaction, place: Collection) -> None:
    db.run(
        "INSERT INTO kept_labels VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        (
            *(place.machine, os.fsencode(place.root), *label_columns(place.labels)),
            *(json.dumps(place.include), json.dumps(place.exclude)),
        ),
    )


def release(db: Transaction, machine: str, paths: Sequence[str]) -> None:
    db.run_in("DELETE FROM kept_labels WHERE machine = ? AND path IN (*?)", list(map(os.fsencode, paths)), (machine,))


def note_shortened(db: Transaction, source_id: int) -> None:
    db.run("INSERT INTO shortened_logs VALUES (?) ON CONFLICT DO NOTHING", (source_id,))


def note_whole(db: Transaction, source_id: int) -> None:
    db.run("DELETE FROM shortened_logs WHERE source_id = ?", (source_id,))


def shortened_among(db: Transaction, source_ids: Sequence[int]) -> set[int]:
    return {each for (each,) in db.run_in("SELECT source_id FROM shortened_logs WHERE source_id IN (*?)", source_ids)}


def logs_in_no_collection(db: Transaction, machine: str) -> list[int]:
    sql = "SELECT id FROM sources WHERE machine = ? AND kind = 'log' AND id NOT IN (SELECT source_id FROM members)"
    return [each for (each,) in db.run(sql, (machine,))]


def detach(db: Transaction, collection_id: int, source_ids: Sequence[int]) -> None:
    db.run_in("DELETE FROM members WHERE collection_id = ? AND source_id IN (*?)", source_ids, (collection_id,))


def holders(db: Transaction, source_id: int) -> set[int]:
    return {each for (each,) in db.run("SELECT collection_id FROM members WHERE source_id = ?", (source_id,))}


def count_sessions(db: Transaction, source_ids: Sequence[int]) -> int:
    return len(set(db.run_in("SELECT DISTINCT session_id FROM passages WHERE source_id IN (*?)", source_ids)))
