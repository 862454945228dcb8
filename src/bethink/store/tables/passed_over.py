"""What a collection's last sync met and did not open, such as a link or a file of a type that has no reader."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping

from bethink.store.database import Transaction


def of_collection(db: Transaction, collection_id: int) -> dict[str, str]:
    """The reasons, by path."""
    rows = db.run("SELECT path, reason FROM passed_over WHERE collection_id = ? ORDER BY path", (collection_id,))
    return {os.fsdecode(bytes(path)): reason for path, reason in rows}


def replace(db: Transaction, collection_id: int, found: Mapping[str, str], was_seen: Callable[[str], bool]) -> None:
    """`was_seen` says whether the sync looked at a path."""
    old = of_collection(db, collection_id)
    gone = [path for path in old if found.get(path) != old[path] and (path in found or was_seen(path))]
    db.run_many(
        "DELETE FROM passed_over WHERE collection_id = ? AND path = ?",
        [(collection_id, os.fsencode(path)) for path in gone],
    )
    db.run_many(
        "INSERT INTO passed_over VALUES (?, ?, ?)",
        [(collection_id, os.fsencode(path), reason) for path, reason in found.items() if old.get(path) != reason],
    )


def by_reason(db: Transaction, collection_id: int, most: int) -> list[tuple[str, int, list[str]]]:
    """Each reason with its number of paths, and those paths unless there are more than `most`."""
    counts = "SELECT reason, count(*) FROM passed_over WHERE collection_id = ? GROUP BY reason ORDER BY 2, 1"
    paths = "SELECT path FROM passed_over WHERE collection_id = ? AND reason = ? ORDER BY path"
    return [
        (reason, count, [os.fsdecode(bytes(path)) for (path,) in db.run(paths, (collection_id, reason))])
        if count <= most
        else (reason, count, [])
        for reason, count in db.run(counts, (collection_id,))
    ]
