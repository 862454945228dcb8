"""Finds rows by a path in any of its spellings. Their column `folded` holds `key(path)`."""

from __future__ import annotations

import os
from collections.abc import Iterable

from bethink.core.paths import folded
from bethink.store.database import Row, Transaction


def key(path: str) -> bytes:
    return os.fsencode(folded(path))


def rows_near(db: Transaction, select: str, at: Iterable[str], below: Iterable[str] = ()) -> list[Row]:
    """Those at some paths, and those anywhere below some folders. It may give more, where spellings do differ."""
    rows = db.run_in(f"{select} WHERE folded IN (*?)", sorted(set(map(key, at))))
    for start in {key(os.path.join(folder, "")) for folder in below}:
        rows += db.run(f"{select} WHERE folded >= ? AND folded < ?", (start, start[:-1] + bytes([start[-1] + 1])))
    return list(dict.fromkeys(rows))
