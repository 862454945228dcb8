"""The watcher's jobs: one for each collection, and one for vectors. Each knows when it is due, and survives failure."""

from __future__ import annotations

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator

from bethink.api.types.sync import Progress, SyncEvent, SyncFinished
from bethink.core.errors import BethinkError
from bethink.ingest.indexer import Indexer
from bethink.ingest.scan import root_identity
from bethink.ingest.watch_folder import FileWatch, FolderWatch, watch
from bethink.store.catalog import Catalog
from bethink.store.tables import vectors
from bethink.store.tables.collections import Collection

log = logging.getLogger(__name__)

_FIRST_REST, _LONGEST_REST = 5.0, 3600.0  # after a failure
_POLL_SECONDS = 5.0
# A network drive tells nothing of other machines' changes, and a flood of events overflows.
_RESCAN_SECONDS = 600.0
_REST_PER_SCAN = 20  # so that scanning a huge collection takes a twentieth of the time at most
_MOST_SINGLE_PATHS = 2000
# The process that adds a collection reads it, and reports on it. After this long it may have been interrupted.
_ADDERS_SECONDS = 10.0
_SECONDS_TO_KNOW_THE_RATE = 3.0


class Job(ABC):
    """Work that is done a step at a time, so that none holds up the rest."""

    def __init__(self) -> None:
        self.progress: Progress | None = None
        self.problem: str | None = None
        self._events: Iterator[SyncEvent] | None = None
        self._rest, self._not_before = _FIRST_REST, 0.0
        self._worked = 0.0  # seconds since the first progress of this run, without those of pauses and other jobs

    @property
    def seconds_left(self) -> int | None:
        if not (self.progress and self.progress.done and self._worked >= _SECONDS_TO_KNOW_THE_RATE):
            return None
        return round(self._worked * max(0, self.progress.total / self.progress.done - 1))

    def step(self) -> SyncEvent | None:
        """None if there is nothing to do now."""
        started = time.monotonic()
        try:
            if self._events is None and time.monotonic() >= self._not_before:
                self._events = self._begin()
            event = None if self._events is None else next(self._events)
        except BethinkError as error:
            log.warning("background work failed: %s", error)
            self._end(str(error))
            return None
        except Exception as error:
            log.exception("background work failed unexpectedly")
            self._end(f"an unexpected {type(error).__name__}: see logs/bethink.log in the workspace")
            return None
        self._worked = self._worked + time.monotonic() - started if self.progress else 0.0
        if isinstance(event, Progress):
            self.progress = event
        elif isinstance(event, SyncFinished):
            self._end(next(iter(event.report.warnings), None))
        return event

    def close(self) -> None:
        getattr(self._events, "close", lambda: None)()
        self._events = self.progress = None

    @abstractmethod
    def _begin(self) -> Iterator[SyncEvent] | None:
        """A run that ends with `SyncFinished`, if one is due."""

    def _end(self, problem: str | None) -> None:
        self._events = self.progress = None
        self.problem = problem
        self._not_before = time.monotonic() + self._rest if problem else 0.0
        self._rest = min(self._rest * 2, _LONGEST_REST) if problem else _FIRST_REST


class CollectionJob(Job):
    """Scans a collection once, and from then on reads the paths that change."""

    def __init__(self, collection: Collection, indexer: Indexer, workspace: str, *, is_new: bool) -> None:
        super().__init__()
        self.collection = collection
        self.is_behind = True  # until its first scan has ended
        self._indexer, self._workspace = indexer, workspace
        self._changed: set[str] = set()
        self._identity = self._current_identity()
        self._watch = watch(collection.root, workspace)
        self._left_to_adder_until = time.monotonic() + _ADDERS_SECONDS * is_new
        self._scanned_at: float | None = None
        self._scan_seconds = 0.0

    @property
    def is_polled(self) -> bool:
        return self._watch.failed

    def look_at(self, path: str) -> None:
        self._changed.add(path)

    def follow(self, collection: Collection) -> None:
        """Take its current settings, and notice a drive that came or went."""
        self.collection = collection
        if (identity := self._current_identity()) != self._identity:
            self._identity, self._scanned_at = identity, None
            self._watch_anew()

    def stop_watching(self) -> FileWatch | FolderWatch:
        self._watch.stop()
        return self._watch

    def _begin(self) -> Iterator[SyncEvent] | None:
        now = time.monotonic()
        if not self._watch.is_ready or (self.collection.synced_at is None and now < self._left_to_adder_until):
            return None
        changed, self._changed = self._changed | self._watch.take(), set()
        if self._is_scan_due(now) or self.problem or len(changed) > _MOST_SINGLE_PATHS:
            return self._scan()
        return self._indexer.refresh(self.collection, changed) if changed else None

    def _is_scan_due(self, now: float) -> bool:
        interval = max(_POLL_SECONDS if self.is_polled else _RESCAN_SECONDS, self._scan_seconds * _REST_PER_SCAN)
        return self._scanned_at is None or now - self._scanned_at >= interval

    def _scan(self) -> Iterator[SyncEvent]:
        started = self._scanned_at = time.monotonic()
        events = self._indexer.refresh(self.collection)
        first = next(events)  # By now the files are listed.
        self._scan_seconds = time.monotonic() - started
        yield first
        yield from events

    def _end(self, problem: str | None) -> None:
        super()._end(problem)
        self.is_behind = False
        # A watch that worked once, and was ended by one event, will work again. One that never began would not.
        if self.is_polled and self._watch.has_worked:
            self._scanned_at = None
            self._watch_anew()

    def _watch_anew(self) -> None:
        self._watch.stop()
        self._watch = watch(self.collection.root, self._workspace)

    def _current_identity(self) -> str | None:
        try:
            return root_identity(self.collection.root)
        except OSError:
            return None


class EmbeddingJob(Job):
    def __init__(self, catalog: Catalog, indexer: Indexer, model: str) -> None:
        super().__init__()
        self._catalog, self._indexer, self._model = catalog, indexer, model
        self._has_begun = False
        self._left_out = 0  # secret passages, which a remote model never gets

    def _begin(self) -> Iterator[SyncEvent] | None:
        with self._catalog.read() as db:
            # If another program has since chosen another model, the two would undo each other's work for ever.
            if self._has_begun and vectors.current_model(db) not in ("", self._model):
                return None
            is_due = vectors.count_missing(db, self._model) != self._left_out or not self._has_begun
        self._has_begun = True
        return self._embed() if is_due or self.problem else None

    def _embed(self) -> Iterator[SyncEvent]:
        for event in self._indexer.embed():
            if isinstance(event, SyncFinished):
                self._left_out = 0 if event.report.embedded else event.report.vectors_missing
            yield event
