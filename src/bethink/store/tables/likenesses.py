"""How secret and untrusted files and folders can be known again under another name."""

from __future__ import annotations

import os
import struct
from collections.abc import Sequence
from typing import NamedTuple

from bethink.store.database import Row, Transaction

FOLDER = "folder"  # in the place of a signature

_SELECT = "SELECT path, inode, birth, signature, sketch, missed_at FROM likenesses WHERE machine = ?"


class Likeness(NamedTuple):
    path: str
    inode: str  # empty for a file that was gone before it was first looked for
    birth: str  # tells it from a later file with the same inode
    signature: str
    sketch: frozenset[int] = frozenset()
    missed_at: float | None = None  # when it was first found to have left its path


def every(db: Transaction, machine: str) -> list[Likeness]:
    return list(map(_likeness, db.run(_SELECT, (machine,))))


def exist(db: Transaction, machine: str) -> bool:
    return bool(db.run("SELECT 1 FROM likenesses WHERE machine = ? LIMIT 1", (machine,)))


def at(db: Transaction, machine: str, path: str) -> list[Likeness]:
    return list(map(_likeness, db.run(f"{_SELECT} AND path = ?", (machine, os.fsencode(path)))))


def with_inodes(db: Transaction, machine: str, inodes: Sequence[str]) -> list[Likeness]:
    return list(map(_likeness, db.run_in(f"{_SELECT} AND inode IN (*?)", inodes, (machine,))))


def sources_lacking(db: Transaction, machine: str) -> list[int]:
    """The secret and untrusted files that have been read since their likeness was taken."""
    rows = db.run(
        "SELECT id FROM sources s WHERE machine = ? AND (class = 2 OR untrusted = 1) AND kind IN ('document', 'log') "
        "AND id IN (SELECT source_id FROM members) AND NOT EXISTS "
        "(SELECT 1 FROM likenesses l WHERE l.machine = s.machine AND l.path = s.path AND l.signature = s.signature)",
        (machine,),
    )
    return [source_id for (source_id,) in rows]


def save(db: Transaction, machine: str, likeness: Likeness) -> None:
    delete(db, machine, likeness)
    path, inode, birth, signature, sketch, missed_at = likeness
    packed = struct.pack(f"<{len(sketch)}I", *sorted(sketch))
    values = (machine, os.fsencode(path), inode, birth, signature, packed, missed_at)
    db.run("INSERT INTO likenesses VALUES (?, ?, ?, ?, ?, ?, ?)", values)


def delete(db: Transaction, machine: str, likeness: Likeness) -> None:
    sql = "DELETE FROM likenesses WHERE machine = ? AND path = ? AND inode = ? AND signature = ?"
    db.run(sql, (machine, os.fsencode(likeness.path), likeness.inode, likeness.signature))


def _likeness(row: Row) -> Likeness:
    path, inode, birth, signature, packed, missed_at = row
    sketch = frozenset(struct.unpack(f"<{len(packed) // 4}I", packed))
    return Likeness(os.fsdecode(bytes(path)), inode, birth, signature, sketch, missed_at)
