"""A few numbers by which a file's text is known again after an edit. They cannot be turned back into the text."""

from __future__ import annotations

import contextlib
import heapq
import re
from collections.abc import Iterable, Set
from zlib import crc32

from bethink.store.database import Transaction
from bethink.store.tables import passages
from bethink.workspace.paths import open_regular

_SIZE = 24
_PASSAGES_SAMPLED = 4
_WORD = re.compile(r"\w+")
_LEAST_OPENING, _MOST_OPENING = 40, 65_536


def phrases(texts: Iterable[str]) -> set[int]:
    """A hash of each run of three words."""
    found: set[int] = set()
    for text in texts:
        words = ["", "", *_WORD.findall(text.lower())]
        found.update(crc32(" ".join(run).encode()) for run in zip(words, words[1:], words[2:], strict=False))
    return found


def stored_phrases(db: Transaction, source_id: int, *, sample: bool = False) -> set[int]:
    rows = passages.rows_of_sources(db, [source_id])
    if sample:
        rows = sorted(rows)[:: len(rows) // _PASSAGES_SAMPLED + 1]
    return phrases(passages.texts(db, rows))


def of_document(db: Transaction, source_id: int) -> frozenset[int]:
    return frozenset(heapq.nsmallest(_SIZE, stored_phrases(db, source_id, sample=True)))


def of_log(path: str) -> frozenset[int]:
    """Its first line. All logs of a format have most of their phrases in common, and a log grows at its end."""
    with contextlib.suppress(OSError), open_regular(path) as file:
        opening = file.readline(_MOST_OPENING)
        opening += file.read(_LEAST_OPENING * 6) if len(opening) < _LEAST_OPENING else b""
        return frozenset([crc32(opening)] if opening else ())
    return frozenset()


def is_within(sketch: Set[int], found: Set[int]) -> bool:
    """Whether a text has at least half of the one that was sketched."""
    shared = len(sketch & found)
    return bool(sketch) and shared >= max(len(sketch) / 2, min(len(sketch), 3))
