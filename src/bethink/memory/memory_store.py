"""What every call on memory goes through, so that the files and the vectors follow the catalog."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bethink.config import Config
from bethink.core.errors import ModelError, StorageError
from bethink.ingest.embedding import Embedding
from bethink.memory.files import MemoryFiles
from bethink.models import Embedder
from bethink.store.catalog import Catalog, last_id
from bethink.store.database import Transaction

log = logging.getLogger(__name__)

# More than this, as when a whole notes.md is brought in, waits for the next sync.
_MOST_EMBEDDED_AT_ONCE = 256
_SLOW_FAILURE_SECONDS = 1.0
_PAUSE_SECONDS = 60.0


class MemoryStore:
    def __init__(self, catalog: Catalog, config: Config, root: Path, embedder: Embedder | None) -> None:
        self.catalog = catalog
        self.config = config
        self.root = root
        self.files = MemoryFiles(catalog, root)
        self._embedder = embedder
        self._next_try = 0.0

    def refresh(self) -> None:
        """Take in the owner's edits before something is read. A file that cannot be used stops no reading."""
        try:
            self._sync()
        except StorageError as error:
            log.warning("%s", error)

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        self.refresh()
        with self.catalog.read() as db:
            yield db

    @contextmanager
    def writing(self, *, embed_all: bool = False) -> Iterator[Transaction]:
        """One atomic change. When this ends it is in the files, and recall finds it."""
        self._sync()
        with self.catalog.write() as db:
            before = last_id(db, "passages")
            yield db
            new = range(before + 1, last_id(db, "passages") + 1)
        # It is saved, so a failure from here on must not make the caller try again.
        self.refresh()
        for end in range(len(new), 0, -_MOST_EMBEDDED_AT_ONCE) if embed_all else [len(new)]:
            self._embed(new[:end])

    def _sync(self) -> None:
        self._embed(self.files.sync())

    def _embed(self, rows: Sequence[int]) -> None:
        started = time.monotonic()
        if not (rows and self._embedder) or started < self._next_try:
            return
        try:
            Embedding(self.catalog, self._embedder).embed_rows(rows[-_MOST_EMBEDDED_AT_ONCE:])
        except (ModelError, StorageError) as error:
            if time.monotonic() - started > _SLOW_FAILURE_SECONDS:  # The next notes should not wait as well.
                self._next_try = time.monotonic() + _PAUSE_SECONDS
            log.warning("saved without a vector, so only its words find it until the next sync: %s", error)
