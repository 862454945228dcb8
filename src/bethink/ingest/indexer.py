"""Whole runs of add, sync and remove: change the catalog, tidy up, embed, and move the indexes on."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterator, Sequence, Set

from bethink.api.types.sync import FileSkipped, Removal, SyncEvent, SyncFinished, SyncReport
from bethink.core.errors import ModelError
from bethink.ingest import registry
from bethink.ingest.context import IngestContext
from bethink.ingest.embedding import Embedding
from bethink.ingest.path_labels import relative_to
from bethink.ingest.registry import Addition
from bethink.ingest.sync import CollectionSync
from bethink.models import Embedder
from bethink.store import changes
from bethink.store.database import Transaction
from bethink.store.tables import collections, passages, sources, vectors
from bethink.store.tables.collections import Collection
from bethink.workspace.folder import StrPath

log = logging.getLogger(__name__)

# Readers in other processes analyse for themselves whatever the indexes have not reached.
_CATCH_UP_SECONDS = 5.0


class Indexer:
    def __init__(self, parts: IngestContext, embedder: Embedder | None, catch_up: Callable[[], None]) -> None:
        self._parts = parts
        self._catalog = parts.catalog
        self._embedder = embedder
        self._catch_up = catch_up

    def add(self, additions: Sequence[Addition], *, embed: bool, dry_run: bool) -> Iterator[SyncEvent]:
        """Registers at once, so that a bad request fails here and not when the events are read."""
        machine = self._catalog.machine
        with self._catalog.read() if dry_run else self._catalog.write() as db:
            added = []
            for addition in additions:
                collection = registry.describe(db, machine, self._parts.workspace, addition)
                added.append(collection if dry_run else registry.register(db, collection))
            outdated = sources.collections_cut_otherwise(db, self._parts.chunker.fingerprint) - {c.id for c in added}
            added += [collection for collection in collections.every(db, machine) if collection.id in outdated]
        return self._run(added, embed, dry_run)

    def sync(self, name: str | None, *, embed: bool, dry_run: bool) -> Iterator[SyncEvent]:
        machine = self._catalog.machine
        with self._catalog.read() as db:
            chosen = collections.every(db, machine) if name is None else [registry.named(db, machine, name)]
        return self._run(chosen, embed, dry_run)

    def refresh(self, collection: Collection, within: Set[str] | None = None) -> Iterator[SyncEvent]:
        """Read what has changed in a collection, or at some of its paths, and leave vectors for later."""
        report = SyncReport()
        yield from self._keeping_up(CollectionSync(self._parts, collection, report, within).run())
        if report.added or report.updated or report.removed:
            with self._catalog.write() as db:
                passages.collect_garbage(db)
            log.info("synced %r: %d added, %d updated, %d removed", *_counts(report))
        yield SyncFinished(report)

    def embed(self) -> Iterator[SyncEvent]:
        """Make the missing vectors, and read nothing."""
        return self._run([], embed=True, dry_run=False)

    def remove(self, name: str) -> Removal:
        return self._remove(
            lambda db: registry.remove_collections(db, [registry.removable(db, self._catalog.machine, name)])
        )

    def remove_file(self, path: StrPath) -> Removal:
        return self._remove(lambda db: registry.remove_file(db, self._catalog.machine, registry.resolve(path)))

    def clear(self) -> Removal:
        return self._remove(lambda db: registry.remove_collections(db, collections.every(db, self._catalog.machine)))

    def _remove(self, removing: Callable[[Transaction], Removal]) -> Removal:
        with self._catalog.write() as db:
            removal = removing(db)
        self._read_repeated_turns()
        with self._catalog.write() as db:
            passages.collect_garbage(db)
        self._catch_up()
        log.info("removed %r", removal)
        return removal

    def _read_repeated_turns(self) -> None:
        """A turn is stored once, so those of a removed log must come back from the other logs that hold them."""
        with self._catalog.read() as db:
            paths = [source.path for source in sources.logs_to_read_again(db, self._catalog.machine)]
            held = collections.every(db, self._catalog.machine)
        for collection in held:
            if within := {path for path in paths if relative_to(collection.root, path) is not None}:
                list(CollectionSync(self._parts, collection, SyncReport(), within).run())

    def _run(self, chosen: Sequence[Collection], embed: bool, dry_run: bool) -> Iterator[SyncEvent]:
        report = SyncReport(dry_run=dry_run)
        reading = (event for each in chosen for event in CollectionSync(self._parts, each, report).run())
        yield from reading if dry_run else self._keeping_up(reading)
        if not dry_run:
            with self._catalog.write() as db:
                passages.collect_garbage(db)
                if self._embedder and not vectors.current_model(db):
                    vectors.switch_model(db, self._embedder.fingerprint)
        if self._embedder:
            if embed and not dry_run:
                yield from self._keeping_up(self._embed(self._embedder, report))
            with self._catalog.read() as db:
                report.vectors_missing = vectors.count_missing(db, self._embedder.fingerprint)
        log.info("synced %r: %d added, %d updated, %d removed", *_counts(report))
        yield SyncFinished(report)

    def _embed(self, embedder: Embedder, report: SyncReport) -> Iterator[SyncEvent]:
        embedding = Embedding(self._catalog, embedder)
        try:
            yield from embedding.drain()
        except ModelError as error:
            log.warning("embedding stopped: %s", error)
            report.warnings.append(f"{error}. Keyword recall works meanwhile; `bethink sync` makes the missing vectors")
        report.embedded = embedding.texts_embedded

    def _keeping_up(self, events: Iterator[SyncEvent]) -> Iterator[SyncEvent]:
        position, last = self._position(), time.monotonic()
        for event in events:
            if isinstance(event, FileSkipped):
                log.info("skipped %r: %s", event.path, event.reason)
            yield event
            if time.monotonic() - last > _CATCH_UP_SECONDS:
                self._catch_up()
                last = time.monotonic()
        if self._position() != position:
            self._catch_up()

    def _position(self) -> str:
        with self._catalog.read() as db:
            return changes.head(db)


def _counts(report: SyncReport) -> tuple[object, ...]:
    return report.collections, report.added, report.updated, report.removed
