"""What the derived indexes share: a folder that is replaced whole, and catching up with the change log."""

from __future__ import annotations

import os
import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bethink.core import disk
from bethink.core.errors import StorageError
from bethink.store import changes
from bethink.store.catalog import Catalog
from bethink.store.changes import Delta
from bethink.store.database import Transaction
from bethink.store.tables import passages


class DerivedIndex(ABC):
    """Lives in `NAME-FINGERPRINT-GENERATION`. A rebuild makes a new generation, so open readers are undisturbed."""

    def __init__(self, catalog: Catalog, root: Path, name: str, fingerprint: str) -> None:
        self._catalog = catalog
        self._root = root
        self.name = name
        self._prefix = f"{name}-{passages.content_hash(fingerprint.encode())[:4].hex()}-"
        self.after_replacing: Callable[[], None] = lambda: None

    @abstractmethod
    def stored_position(self, folder: Path) -> str | None:
        """How far in the change log a generation is, or None if it is damaged."""

    @abstractmethod
    def _build(self, db: Transaction, folder: Path) -> None:
        """Write all of the catalog into a folder that does not exist yet."""

    @abstractmethod
    def _advance(self, db: Transaction, folder: Path, delta: Delta) -> bool:
        """Apply changes in place, or return False if a rebuild would serve better."""

    def _purged_copy(self, db: Transaction, old: Path, folder: Path, delta: Delta) -> bool:
        """Make the folder from an older generation, with no trace of what is gone. False leaves it to `_build`."""
        return False

    def folder(self) -> Path | None:
        try:
            names = [name for name in os.listdir(self._root) if name.startswith(self._prefix)]
        except OSError:  # If it cannot be made either, catching up says why.
            return None
        return self._root / max(names) if names else None

    def catch_up(self, *, wait: bool = True, rebuild: bool = False, purge: bool = False) -> None:
        """Bring the index to the head of the log. Without `wait`, leave it to a process that is already at it.

        `purge` leaves no file that may hold forgotten text.
        """
        with self._locked(wait) as locked:
            if not locked:
                return
            folder = self.folder()
            position = self.stored_position(folder) if folder and not rebuild else None
            with self._catalog.read() as db:
                if position == changes.head(db) and not purge:
                    return
                delta = None if position is None else changes.since(db, position)
                if folder is None or delta is None or purge or delta.purged:
                    self._replace(db, folder, delta)
                elif not self._advance(db, folder, delta):
                    self._replace(db, folder, None)

    def remove(self) -> None:
        if any(self._root.glob(f"{self.name}-*")):
            with self._locked(wait=True):
                self._remove_all_but(None)

    def _replace(self, db: Transaction, old: Path | None, delta: Delta | None) -> None:
        generation = f"{time.time_ns():016x}"
        unfinished = self._root / f"{self.name}-unfinished-{generation}"
        self._remove_all_but(old)
        if not (old and delta and self._purged_copy(db, old, unfinished, delta)):
            shutil.rmtree(unfinished, ignore_errors=True)
            self._build(db, unfinished)
        disk.rename(unfinished, finished := self._root / f"{self._prefix}{generation}")
        self._remove_all_but(finished)
        self.after_replacing()

    def _remove_all_but(self, kept: Path | None) -> None:
        for folder in self._root.glob(f"{self.name}-*"):
            if folder != kept:
                # Windows keeps files that are mapped; the next rebuild tries again.
                shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def _locked(self, wait: bool) -> Iterator[bool]:
        import filelock

        try:
            self._root.mkdir(exist_ok=True)
            lock = filelock.FileLock(self._root / f"{self.name}.lock")
            with suppress(filelock.Timeout):
                lock.acquire(blocking=wait)
            try:
                yield lock.is_locked
            finally:
                lock.release()
        except OSError as error:
            raise StorageError(f"cannot write the {self.name} index in {self._root}: {error.strerror}") from error
