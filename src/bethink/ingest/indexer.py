"""Whole runs of add, sync and remove: change the catalog, tidy up, embed, and move the indexes on."""

from __future__ import annotations

import contextlib
import logging
import time
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import replace

from bethink.api.options import RemoveOptions
from bethink.api.types.sync import NOTHING_READ, FileSkipped, Kept, Removal, SyncEvent, SyncFinished, SyncReport
from bethink.core.errors import ModelError
from bethink.ingest import added_texts, keeping, moves, registry
from bethink.ingest.context import IngestContext
from bethink.ingest.embedding import Embedding
from bethink.ingest.keeping import Consent
from bethink.ingest.path_labels import relative_to
from bethink.ingest.registry import Addition
from bethink.ingest.sync import CollectionSync
from bethink.models import Embedder
from bethink.store import changes
from bethink.store.database import Transaction
from bethink.store.tables import collections, passages, projects, sources, vectors
from bethink.store.tables.collections import Collection
from bethink.workspace.folder import StrPath

log = logging.getLogger(__name__)

# Readers in other processes analyse for themselves whatever the indexes have not reached.
_CATCH_UP_SECONDS = 5.0


class _RehearsedError(Exception):
    """Undoes a transaction."""


class Indexer:
    def __init__(self, parts: IngestContext, embedder: Embedder | None, catch_up: Callable[[], None]) -> None:
        self._parts = parts
        self._catalog = parts.catalog
        self._embedder = embedder
        self._catch_up = catch_up

    def add(
        self, additions: Sequence[Addition], consent: Consent, *, embed: bool, dry_run: bool
    ) -> Iterator[SyncEvent]:
        """Registers at once, so that a bad request fails here and not when the events are read."""
        machine = self._catalog.machine
        with self._writing(dry_run) as db:
            added, spared = [], list[Kept]()
            for addition in additions:
                collection = registry.describe(db, machine, self._parts.workspace, addition)
                registered, its_kept = registry.register(db, collection, consent)
                added.append(replace(registered, id=collection.id) if dry_run else registered)
                spared += its_kept
                if addition.project and not dry_run:
                    projects.place_collection(db, added[-1].id, addition.project)
            loosened = [each.root for each in added if consent.loosen_labels]
            outdated = sources.collections_cut_otherwise(db, self._parts.chunker.fingerprint) - {c.id for c in added}
            added += [collection for collection in collections.every(db, machine) if collection.id in outdated]
        return _warning_of_nothing_read(self._run(added, embed, dry_run, spared, loosened))

    def sync(self, name: str | None, *, embed: bool, dry_run: bool) -> Iterator[SyncEvent]:
        machine = self._catalog.machine
        with self._catalog.read() as db:
            chosen = collections.every(db, machine) if name is None else [registry.named(db, machine, name)]
        return self._run(chosen, embed, dry_run)

    def refresh(self, collection: Collection, within: Set[str] | None = None) -> Iterator[SyncEvent]:
        """Read what has changed in a collection, or at some of its paths, and leave vectors for later."""
        report = SyncReport()
        if within is None:
            moves.take_likenesses(self._catalog)
        yield from self._keeping_up(self._in_turns(CollectionSync(self._parts, collection, report, within).run()))
        if report.added or report.updated or report.removed:
            with self._catalog.write() as db:
                passages.collect_garbage(db)
            log.info("synced %r: %d added, %d updated, %d removed", *_counts(report))
        yield SyncFinished(report)

    def embed(self) -> Iterator[SyncEvent]:
        """Make the missing vectors, and read nothing."""
        return self._run([], embed=True, dry_run=False)

    def remove(self, name: str, options: RemoveOptions) -> Removal:
        machine = self._catalog.machine
        return self._remove(
            lambda db, consent: registry.remove_collections(
                db, machine, [registry.removable(db, machine, name)], consent
            ),
            options,
        )

    def remove_file(self, path: StrPath, options: RemoveOptions) -> Removal:
        machine = self._catalog.machine
        return self._remove(
            lambda db, consent: registry.remove_file(db, machine, registry.resolve(path), consent), options
        )

    def clear(self, options: RemoveOptions) -> Removal:
        return self._remove(lambda db, consent: registry.remove_all(db, self._catalog.machine, consent), options)

    @contextlib.contextmanager
    def _writing(self, dry_run: bool) -> Iterator[Transaction]:
        with contextlib.suppress(_RehearsedError), self._catalog.write() as db:
            yield db
            if dry_run:
                raise _RehearsedError

    def _remove(self, removing: Callable[[Transaction, Consent], Removal], options: RemoveOptions) -> Removal:
        registry.require_known(options, RemoveOptions.__annotations__, "remove")
        consent, dry_run = registry.consent(options), options.get("dry_run", False)
        with self._writing(dry_run) as db:
            removal = removing(db, consent)
        if dry_run:
            return removal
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

    def _run(
        self,
        chosen: Sequence[Collection],
        embed: bool,
        dry_run: bool,
        spared: Sequence[Kept] = (),
        loosened: Sequence[str] = (),
    ) -> Iterator[SyncEvent]:
        report = SyncReport(dry_run=dry_run)
        keeping.tell(report, spared)
        if not dry_run:  # for files whose labels have risen since they were read
            moves.take_likenesses(self._catalog)
        passes = (CollectionSync(self._parts, each, report, loosening=each.root in loosened) for each in chosen)
        reading = self._in_turns(event for each in passes for event in each.run())
        yield from reading if dry_run else self._keeping_up(reading)
        if not dry_run:
            with self._catalog.write() as db:
                added_texts.cut_again(db, self._parts)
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

    def _in_turns(self, events: Iterator[SyncEvent]) -> Iterator[SyncEvent]:
        """So that a sync takes no more than its share from the other calls that this process serves."""
        while True:
            with self._catalog.turn():
                event = next(events, None)
            if event is None:
                return
            yield event

    def _keeping_up(self, events: Iterator[SyncEvent]) -> Iterator[SyncEvent]:
        position, last = self._position(), time.monotonic()
        for event in events:
            if isinstance(event, FileSkipped):
                log.info("skipped %r: %s", event.path, event.reason)
            yield event
            if time.monotonic() - last > _CATCH_UP_SECONDS:
                self._catch_up()
                last = time.monotonic()
        # A shared store's graph may be missing, if its builder was killed.
        if self._position() != position or self._catalog.database.is_shared:
            self._catch_up()

    def _position(self) -> str:
        with self._catalog.read() as db:
            return changes.head(db)


def _warning_of_nothing_read(events: Iterator[SyncEvent]) -> Iterator[SyncEvent]:
    for event in events:
        if isinstance(event, SyncFinished) and not (
            event.report.added or event.report.updated or event.report.unchanged
        ):
            hint = ": a folder's code is read only with --code" if event.report.code_left_out else ""
            event.report.warnings.append(NOTHING_READ + hint)
        yield event


def _counts(report: SyncReport) -> tuple[object, ...]:
    return report.collections, report.added, report.updated, report.removed
