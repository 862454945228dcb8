"""Collections: the folders and files that the owner has added."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass

from bethink.core.trust import STRICTEST, Labels
from bethink.store import spellings
from bethink.store.catalog import new_ids
from bethink.store.database import Row, Transaction
from bethink.store.tables.passages import damage_error, label_columns, labels_from
from bethink.workspace.paths import folders_above

_COLUMNS = "name, machine, root, root_identity, class, untrusted, include, exclude, synced_at, id, code"
_SELECT = f"SELECT {_COLUMNS} FROM collections"


@dataclass(frozen=True)
class Collection:
    name: str
    machine: str
    root: str  # absolute, with links resolved
    root_identity: str  # device and inode, which differ at a mount point whose drive is away
    labels: Labels = Labels()
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    synced_at: float | None = None
    id: int = 0
    code: bool = False  # whether a folder's source code and configuration are read


def every(db: Transaction, machine: str | None = None) -> list[Collection]:
    """One machine's collections, or those of all."""
    return _collections(db.run(f"{_SELECT} ORDER BY name, id"), db.damaged("collections", "id"), machine)


def overlapping(db: Transaction, machine: str, root: str) -> list[Collection]:
    """At least those that can hold something at or below a path."""
    rows = sorted(spellings.rows_near(db, _SELECT, [root, *folders_above(root)], [root]), key=lambda row: row[0])
    return _collections(rows, db.damaged("collections", "id", [row[-2] for row in rows]), machine)


def _collections(rows: list[Row], damaged: set[int], machine: str | None) -> list[Collection]:
    return [
        Collection(
            *(name, owner, os.fsdecode(bytes(root)), identity),
            STRICTEST if row_id in damaged else labels_from(sensitivity, untrusted),
            *(globs_from(include), globs_from(exclude), synced_at, row_id),
            code=bool(code),
        )
        for name, owner, root, identity, sensitivity, untrusted, include, exclude, synced_at, row_id, code in rows
        if machine in (None, owner)
    ]


def globs_from(packed: str) -> tuple[str, ...]:
    try:
        return tuple(json.loads(packed))
    except (ValueError, TypeError) as error:
        raise damage_error("a collection") from error


def save(db: Transaction, collection: Collection) -> int:
    """Insert a collection or, if it has an id, replace it."""
    collection_id = collection.id or new_ids(db, "collections")[0]
    db.run("DELETE FROM collections WHERE id = ?", (collection_id,))
    db.run(
        "INSERT INTO collections VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(collection_id, collection.name, collection.machine, os.fsencode(collection.root)),
            *(collection.root_identity, *label_columns(collection.labels)),
            *(json.dumps(collection.include), json.dumps(collection.exclude), collection.synced_at),
            *(int(collection.code), spellings.key(collection.root)),
        ),
    )
    return collection_id


def mark_synced(db: Transaction, collection_id: int, root_identity: str, time: float) -> None:
    db.run("UPDATE collections SET root_identity = ?, synced_at = ? WHERE id = ?", (root_identity, time, collection_id))


def delete(db: Transaction, collection_id: int) -> None:
    db.run("DELETE FROM passed_over WHERE collection_id = ?", (collection_id,))
    db.run("DELETE FROM collections WHERE id = ?", (collection_id,))


def sizes(db: Transaction, ids: Sequence[int]) -> dict[int, tuple[int, int]]:
    """The files with text, and the passages, of each collection."""
    rows = db.run_in(
        "SELECT collection_id, count(DISTINCT p.source_id), count(*) FROM members m "
        "JOIN passages p ON p.source_id = m.source_id WHERE collection_id IN (*?) GROUP BY collection_id",
        ids,
    )
    return {collection_id: (files, passages) for collection_id, files, passages in rows}
