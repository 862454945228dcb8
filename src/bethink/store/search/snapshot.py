"""The indexes as they stand at one position of the change log, addressed by passage row."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from bethink.lexical import IndexReader
from bethink.store import changes
from bethink.store.database import Transaction
from bethink.store.search import filters
from bethink.store.search.filters import Filter
from bethink.store.search.vector_codes import Mask, Rows
from bethink.store.search.vector_source import VectorSet
from bethink.store.tables.passages import damage_error

T = TypeVar("T")

_REMEMBERED = 48


class Snapshot:
    """Shared by the requests at its position. `document_of_row` and all row masks have `row_limit` entries."""

    def __init__(
        self, position: str, row_limit: int, keyword: IndexReader, vectors: VectorSet, earlier: Snapshot | None
    ) -> None:
        self.position = position
        self.row_limit = row_limit
        self.keyword = keyword
        self.vectors = vectors
        self.row_of_document: Rows = keyword.numbers("row")
        live = np.flatnonzero(keyword.live())
        self.document_of_row = np.full(row_limit, -1, np.int32)
        self.document_of_row[self.row_of_document[live]] = live
        self.live: Mask = self.document_of_row >= 0
        self._lock = threading.RLock()
        self._derived: dict[Hashable, Any] = {}
        self._matches: dict[Filter, tuple[str, Mask]] = dict(earlier._matches) if earlier else {}

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Something that depends on the snapshot and the key alone, computed once."""
        with self._lock:
            value: T = self._derived.pop(key) if key in self._derived else compute()
            _keep(self._derived, key, value)
            return value

    def matching(self, db: Transaction, wanted: Filter) -> Mask:
        """The live rows that pass a filter. After its first use, only rows that have changed are looked at."""
        with self._lock:
            position, mask = self._matches.pop(wanted, (None, self.live))
            if position != self.position:
                mask = self._evaluate(db, wanted, position, mask)
            _keep(self._matches, wanted, (self.position, mask))
            return mask

    def _evaluate(self, db: Transaction, wanted: Filter, position: str | None, earlier: Mask) -> Mask:
        mask = np.zeros(self.row_limit, np.bool_)
        delta = None if position is None else changes.since(db, position)
        changed = None
        if delta is not None:
            changed = sorted(delta.added | delta.updated)
            mask[: len(earlier)] = earlier
            mask[changed] = False
        try:
            mask[filters.matching_rows(db, wanted, changed)] = True
        except IndexError as error:
            raise damage_error("a passage's number") from error
        return mask & self.live


def _keep(recent: dict[Any, Any], key: Hashable, value: object) -> None:
    recent[key] = value
    if len(recent) > _REMEMBERED:
        del recent[next(iter(recent))]
