"""Keeps the derived indexes in step with the catalog, and opens views that miss no committed write."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path

from bethink.config import IndexConfig
from bethink.core.errors import FormatVersionError, StorageError
from bethink.core.trust import Sensitivity
from bethink.lexical import IndexReader
from bethink.store import changes
from bethink.store.catalog import Catalog, last_id
from bethink.store.changes import Delta
from bethink.store.database import Transaction
from bethink.store.search.keyword_index import KeywordIndex
from bethink.store.search.snapshot import Snapshot
from bethink.store.search.vector_index import VectorIndex
from bethink.store.search.vector_source import CodeBlocks, VectorSet, VectorSource
from bethink.store.search.view import View
from bethink.store.tables.vectors import current_model

log = logging.getLogger(__name__)

# A reader that finds an index further behind than this moves it on, unless another process is doing so.
_TOLERATED_LAG = 500
_ATTEMPTS = 5


class Indexes:
    def __init__(self, catalog: Catalog, root: Path, config: IndexConfig, model: str | None) -> None:
        self._catalog = catalog
        self._root = root
        self.keyword = KeywordIndex(catalog, root, config.analyzer)
        self._vectors = catalog.database.vector_source(catalog, root, model) if model else None
        # Scanning a compact copy here is quicker and more exact than asking a server, until the copy gets too large.
        self._copy = VectorIndex(catalog, root, model) if model and catalog.database.is_shared else None
        self._copied_below = config.local_vectors
        if not model:  # Nothing would purge an earlier model's vector index, and a purge replaces the keyword index.
            self.keyword.after_replacing = VectorIndex(catalog, root, model="").remove
        self._snapshot: Snapshot | None = None
        self._lock = threading.Lock()

    def by_name(self) -> Iterator[tuple[str, KeywordIndex | VectorSource]]:
        """The keyword index comes first, since its size decides whether there is a copy of the vectors."""
        yield "keyword", self.keyword
        if self._vectors:
            yield "vector", self._vectors
        copy = None
        with suppress(FormatVersionError):  # Whoever uses the keyword index says so.
            copy = self._copy and self._copy_for(self.keyword.latest())
        if copy:
            yield "local vector", copy

    def catch_up(self, *, wait: bool = True, rebuild: bool = False, purge: bool = False) -> None:
        self.keyword.catch_up(wait=wait, rebuild=rebuild, purge=purge)
        if purge and self._vectors is None and self._catalog.database.is_shared:
            self._purge_the_servers_vectors()
        for _, vectors in islice(self.by_name(), 1, None):
            vectors.catch_up(wait=wait, rebuild=rebuild or purge)
        if rebuild or purge:
            self.release()

    def release(self) -> None:
        """Let go of the open index files."""
        self._snapshot = None
        self.keyword.release()

    @contextmanager
    def view(self, clearance: Sensitivity) -> Iterator[View]:
        with ExitStack() as stack:
            with self._lock:
                db, snapshot = self._current(stack)
            yield View(db, snapshot, clearance)

    def _current(self, stack: ExitStack) -> tuple[Transaction, Snapshot]:
        db = stack.enter_context(self._catalog.read())
        known = self._snapshot
        if known is not None and known.position == changes.head(db):
            return db, known
        moved: list[KeywordIndex | VectorSource] = []
        for _ in range(_ATTEMPTS):
            stack.close()
            # Indexes first: they are then at or behind the catalog's snapshot, never ahead of it.
            keyword = self.keyword.latest()
            source = self._copy_for(keyword) or self._vectors
            stored = source.latest() if source else None
            db = stack.enter_context(self._catalog.read())
            keyword_lag = None if keyword is None else changes.since(db, keyword.metadata["position"])
            # One index at a time, since the keyword index's size decides which vectors are searched.
            if self._move_on(self.keyword, keyword_lag, moved) or keyword is None or keyword_lag is None:
                continue
            vector_lag = None if stored is None else changes.since(db, stored.position)
            if source and self._move_on(source, vector_lag, moved):
                continue
            row_limit = last_id(db, "passages") + 1
            vectors: VectorSet = CodeBlocks([], row_limit)
            if source and stored and vector_lag:
                vectors = source.as_of(db, stored, vector_lag, row_limit)
            reader = self.keyword.overlay(db, keyword, keyword_lag)
            self._snapshot = snapshot = Snapshot(changes.head(db), row_limit, reader, vectors, known)
            return db, snapshot  # Another thread may release it meanwhile.
        raise StorageError(f"the indexes in {self._root} keep being replaced: use one config for one workspace")

    def _copy_for(self, keyword: IndexReader | None) -> VectorSource | None:
        """One that is no longer used is removed, since forgetting would not reach it."""
        if self._copy is None or keyword is None:
            return None
        if keyword.doc_count < self._copied_below:
            return self._copy
        self._copy.remove()
        return None

    def _purge_the_servers_vectors(self) -> None:
        with self._catalog.read() as db:
            model = current_model(db)
        if model:
            self._catalog.database.vector_source(self._catalog, self._root, model).catch_up(rebuild=True)

    def _move_on(
        self, index: KeywordIndex | VectorSource, lag: Delta | None, moved: list[KeywordIndex | VectorSource]
    ) -> bool:
        """Rebuild an unusable index, or advance once one that is far behind. Say whether to open it again."""
        if lag is not None and (index in moved or (lag.size <= _TOLERATED_LAG and not lag.purged)):
            return False
        moved.append(index)
        if lag is None:
            index.catch_up()
            return True
        try:
            index.catch_up(wait=False)
        except StorageError as error:
            log.warning("reading past a lagging index: %s", error)
        return True
