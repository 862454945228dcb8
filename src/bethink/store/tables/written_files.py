"""Files that a labelled session wrote. They keep its labels until the owner approves them."""

from __future__ import annotations

import os
from typing import NamedTuple

from bethink.core.trust import Labels
from bethink.store.database import Transaction
from bethink.store.tables.passages import label_columns, labels_from


class Written(NamedTuple):
    path: str
    content_hash: bytes | None
    session_id: int
    time: float
    labels: Labels


def every(db: Transaction, machine: str) -> dict[str, Written]:
    rows = db.run(
        "SELECT path, content_hash, session_id, written_at, class, untrusted FROM written_files "
        "WHERE machine = ? ORDER BY written_at",
        (machine,),
    )
    found = (
        Written(os.fsdecode(bytes(path)), digest and bytes(digest), session_id, time, labels_from(*labels))
        for path, digest, session_id, time, *labels in rows
    )
    return {written.path: written for written in found}


def save(db: Transaction, machine: str, written: Written) -> None:
    delete(db, machine, written.path)
    path, digest, session_id, time, labels = written
    values = (machine, os.fsencode(path), digest, session_id, time, *label_columns(labels))
    db.run("INSERT INTO written_files VALUES (?, ?, ?, ?, ?, ?, ?)", values)


def delete(db: Transaction, machine: str, path: str) -> None:
    db.run("DELETE FROM written_files WHERE machine = ? AND path = ?", (machine, os.fsencode(path)))
