"""Keeps the catalog in step with every collection, and makes the missing vectors."""

from __future__ import annotations

import logging
import os
import queue
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from bethink.api.types.status import Activity
from bethink.api.types.sync import SyncEvent
from bethink.core.errors import StorageError
from bethink.ingest.context import IngestContext
from bethink.ingest.indexer import Indexer
from bethink.ingest.path_labels import relative_to
from bethink.ingest.watch_jobs import CollectionJob, EmbeddingJob, Job
from bethink.ingest.watch_state import Pause
from bethink.store.tables import collections

log = logging.getLogger(__name__)

_IDLE_SECONDS = 0.2
_SECONDS_BETWEEN_LOOKS = 1.0  # at the list of collections, which other processes change


class Watcher:
    """Reading comes before embedding, and collections take turns."""

    def __init__(self, parts: IngestContext, indexer: Indexer, model: str | None) -> None:
        self._parts, self._indexer = parts, indexer
        self._pause = Pause(Path(parts.workspace))
        self._reading: dict[tuple[int, str], CollectionJob] = {}
        self._embedding = [EmbeddingJob(parts.catalog, indexer, model)] if model else []
        self._requested: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._looked_at: float | None = None

    def read_soon(self, path: str) -> None:
        """Have a file read without waiting to hear of its change. Any thread may call this."""
        self._requested.put(path)

    def run(self, stop: threading.Event) -> Iterator[SyncEvent | Activity]:
        """Work until `stop` is set. It yields each sync's events, and an `Activity` whenever that changes."""
        reported = None
        try:
            while not stop.is_set():
                self._follow_collections()
                self._pass_on_requests()
                is_paused = self._pause.is_set
                events = [] if is_paused else _steps(list(self._reading.values())) or _steps(list(self._embedding))
                yield from events
                if (activity := self._activity(is_paused)) != reported:
                    yield (reported := activity)
                if not events:
                    stop.wait(_IDLE_SECONDS)
        finally:
            self._drop(list(self._reading))
            for job in self._embedding:
                job.close()

    def _follow_collections(self) -> None:
        if self._looked_at is not None and time.monotonic() - self._looked_at < _SECONDS_BETWEEN_LOOKS:
            return
        is_new, self._looked_at = self._looked_at is not None, time.monotonic()
        try:
            with self._parts.catalog.read() as db:
                held = {(each.id, each.root): each for each in collections.every(db, self._parts.catalog.machine)}
        except StorageError as error:
            log.warning("cannot list the collections: %s", error)
            return
        self._drop([key for key in self._reading if key not in held])
        for key, collection in held.items():
            if key not in self._reading:
                self._reading[key] = CollectionJob(collection, self._indexer, self._parts.workspace, is_new=is_new)
            self._reading[key].follow(collection)

    def _pass_on_requests(self) -> None:
        while not self._requested.empty():
            path = self._requested.get()
            for job in self._reading.values() if "\0" not in path else ():
                if relative_to(job.collection.root, real := os.path.realpath(path)) is not None:
                    job.look_at(real)

    def _drop(self, keys: list[tuple[int, str]]) -> None:
        jobs = [self._reading.pop(key) for key in keys]
        watches = [job.stop_watching() for job in jobs]
        for job, watch in zip(jobs, watches, strict=True):
            job.close()
            watch.join()

    def _activity(self, is_paused: bool) -> Activity:
        reading = list(self._reading.values())
        problems = [f"{job.collection.name}: {job.problem}" for job in reading if job.problem]
        problems += [job.problem for job in self._embedding if job.problem]
        rest = is_paused, tuple(job.collection.name for job in reading if job.is_polled), next(iter(problems), None)
        # A scan that finds nothing new is no work, or a polled collection would keep a daemon alive for ever.
        for job in reading:
            if job.progress or job.is_behind:
                done, total = (job.progress.done, job.progress.total) if job.progress else (0, 0)
                return Activity("reading", job.collection.name, done, total, *rest, job.seconds_left)
        for each in self._embedding:
            if each.progress:
                return Activity("embedding", None, each.progress.done, each.progress.total, *rest, each.seconds_left)
        return Activity("idle", None, 0, 0, *rest)


def _steps(jobs: list[Job]) -> list[SyncEvent]:
    return [event for job in jobs if (event := job.step()) is not None]


def yield_the_processor() -> None:
    """Lower this process's priority, and that of the threads and processes that it goes on to start."""
    if hasattr(os, "nice"):
        os.nice(10)
