"""Brings the catalog in line with one collection's files."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence, Set

from bethink.api.types.sync import FileIndexed, FileRemoved, FileSkipped, Progress, SyncEvent, SyncReport
from bethink.core import turns
from bethink.core.errors import NotFoundError, UnreadableFileError
from bethink.core.lazy import lazy_property
from bethink.core.records import Passage
from bethink.ingest import documents, imported_copies, keeping, moves
from bethink.ingest.choosing import LeftOut, ReaderChoice, is_named_as_log
from bethink.ingest.context import IngestContext
from bethink.ingest.documents import DocumentReading, Reading
from bethink.ingest.file_marks import FileMarks
from bethink.ingest.isolation import IsolatedReading
from bethink.ingest.path_labels import PathLabels, is_selected, relative_to
from bethink.ingest.scan import Listing, ScannedFile, scan, upwards
from bethink.readers import Reader
from bethink.readers.code import CODE_TYPES
from bethink.store.database import Transaction, batches
from bethink.store.tables import collections, id_paths, imported, kept, machines, passages, passed_over, sources
from bethink.store.tables.collections import Collection
from bethink.store.tables.sources import SourceRow
from bethink.workspace.paths import printable_path

# A batch is one transaction: what an interruption can lose, and how long other writers wait.
_BATCH_SECONDS = 1.0
_BATCH_PASSAGES = 4000
_BATCH_OTHER_FILES = 500


class CollectionSync:
    """One pass over one collection. It adds its counts to the report, and with `report.dry_run` writes nothing."""

    def __init__(
        self,
        parts: IngestContext,
        collection: Collection,
        report: SyncReport,
        within: Set[str] | None = None,
        *,
        loosening: bool = False,
    ) -> None:
        """With `within`, only what lies at or below those paths is looked at.

        With `loosening`, files that were moved here bring no labels along.
        """
        self._following = None if loosening else moves.Following(collection.machine)
        self._within = within
        self._parts = parts
        self._catalog = parts.catalog
        self._collection = collection
        self._report = report
        with self._catalog.read() as db:
            tops = [collection.root] if within is None else within
            self._known = {source.path: source for top in tops for source in sources.under(db, collection.machine, top)}
            self._members = sources.member_ids(db, collection.id)
            self._id_seed = machines.id_seed(db, collection.machine)
            self._choice = ReaderChoice(
                parts, collection, collections.overlapping(db, collection.machine, collection.root)
            )
        self._done = self._total = 0
        self._left_out: set[str] = set()  # code that is no longer asked for
        self._passed_over: dict[str, str] = {}

    def run(self) -> Iterator[SyncEvent]:
        self._report.collections.append(self._collection.name)
        listing = scan(self._collection, self._parts.workspace, self._within)
        yield from (self._skip(each.path, each.reason) for each in listing.skipped)
        changed_documents, changed_logs, unchanged = self._sort(listing.files)
        yield from (self._skip(source.path, source.problem) for source in unchanged if source.problem)
        if self._report.dry_run:
            yield from (self._indexed(found.path, 0) for found, _ in changed_documents)
            yield from self._preview_logs(changed_logs)
        else:
            self._total = sum(found.size for found, _ in changed_documents) + sum(log.size for log in changed_logs)
            yield from self._read_documents(changed_documents)
            if any(source.kind == "log" for source in self._known.values()):
                self._parts.logs.drop_what_is_left_out()
                keeping.tell(self._report, self._parts.logs.kept_though_excluded())
            for some in batches(changed_logs, _BATCH_OTHER_FILES):
                yield from self._read_logs(some)
        yield from self._settle(listing, unchanged)
        if (changed_documents or changed_logs) and not self._report.dry_run:
            moves.take_likenesses(self._catalog)
        if self._following:
            keeping.tell(self._report, keeping.summed_up(self._following.followed, self._collection.root))

    @lazy_property
    def _log_fingerprint(self) -> str:
        return self._parts.logs.fingerprint

    def _sort(
        self, files: list[ScannedFile]
    ) -> tuple[list[tuple[ScannedFile, Reader]], list[ScannedFile], list[SourceRow]]:
        changed_documents, changed_logs, unchanged = [], [], []
        for found in files:
            turns.let_others_go()
            known = self._known.get(found.path)
            reader = self._choice.reader(found, known)
            if reader is None and known and known.type in CODE_TYPES and not self._choice.has_become_a_log(found.path):
                self._left_out.add(found.path)
            if reader is None and not self._may_be_log(found.path, known):
                self._pass_over(found.path)
            elif known and (known.kind == "removed" or self._is_current(known, found, reader)):
                unchanged.append(known)
                if known.kind == "other":
                    self._pass_over(found.path)
                elif known.kind != "removed" and not known.problem:
                    self._report.unchanged += 1
            elif reader:
                changed_documents.append((found, reader))
            else:
                changed_logs.append(found)
        return changed_documents, changed_logs, unchanged

    def _may_be_log(self, path: str, known: SourceRow | None) -> bool:
        # It was read by a reader that this process was not given.
        if known and known.kind == "document" and not self._choice.has_become_a_log(path):
            return False
        return is_named_as_log(path) or path == self._collection.root

    def _preview_logs(self, changed: list[ScannedFile]) -> Iterator[SyncEvent]:
        for found in changed:
            try:
                is_log = self._parts.logs.recognise(found.path) is not None
            except (UnreadableFileError, OSError):
                is_log = True  # It would be tried, like a document that turns out to be unreadable.
            if is_log:
                yield self._indexed(found.path, 0)
            else:
                self._pass_over(found.path)

    def _is_current(self, known: SourceRow, found: ScannedFile, reader: Reader | None) -> bool:
        parts = self._parts
        if reader is None:
            fingerprint = self._log_fingerprint
        else:
            fingerprint = documents.fingerprint(parts.chunker, reader, parts.config.limits if known.problem else None)
        return (known.signature, known.fingerprint) == (found.signature, fingerprint)

    def _read_documents(self, changed: list[tuple[ScannedFile, Reader]]) -> Iterator[SyncEvent]:
        limits = self._parts.config.limits
        batch: list[Reading] = []
        size, started = 0, time.monotonic()
        with self._catalog.read() as db:
            naming = self._id_seed, id_paths.every(db, self._catalog.machine) if changed else {}
        with IsolatedReading(limits.reader_seconds) as isolation:
            reading = DocumentReading(self._catalog.machine, *naming, self._parts.chunker, limits, isolation)
            for found, reader in changed:
                turns.let_others_go()
                batch.append(reading.read(found.path, reader, self._known.get(found.path), self._collection.root))
                size += len(batch[-1].passages or ())
                self._done += found.size
                if size >= _BATCH_PASSAGES or time.monotonic() - started >= _BATCH_SECONDS or found is changed[-1][0]:
                    # The indexes catch up while this yields, and need the memory that the passages hold.
                    events, batch = list(self._commit(batch)), []
                    yield from events
                    yield Progress("reading", self._done, self._total)
                    size, started = 0, time.monotonic()

    def _commit(self, batch: list[Reading]) -> Iterator[SyncEvent]:
        new: list[Passage] = []
        with self._catalog.write() as db:
            batch = [reading for reading in batch if _still_applies(db, reading)]
            if self._following:
                self._following.admit(db, [(reading.source, reading.passages) for reading in batch])
            marks = self._save(db, [reading.source for reading in batch])
            for reading in batch:
                if reading.passages is not None:
                    new += documents.store_difference(db, reading.source.id, reading.passages)
            if has_imports := imported.has_documents(db):
                imported.free_ids(db, [passage.id for passage in new])
            passages.insert(db, new)
            new_rows = {passage.row for passage in new}
            for reading in batch:
                marks.label_passages(reading.source, new_rows)
                if has_imports:
                    imported_copies.replace_document(db, reading.source)
        self._report.passages += len(new)
        for reading in batch:
            if reading.source.problem:
                yield self._skip(reading.source.path, reading.source.problem)
            elif reading.passages is None:
                self._report.unchanged += 1
            else:
                yield self._indexed(reading.source.path, len(reading.passages))

    def _read_logs(self, files: Sequence[ScannedFile]) -> Iterator[SyncEvent]:
        """Those that turn out to be none are noted together: a folder may hold thousands of JSON files."""
        others: list[SourceRow] = []
        for found in files:
            yield from self._read_log(found, others)
        if others:
            with self._catalog.write() as db:
                # A log that was just begun when it was looked at may have been read by a hook since.
                stored = (sources.by_path(db, each.machine, each.path) for each in others)
                self._save(db, [new for new, old in zip(others, stored, strict=True) if not old or old.kind == "other"])

    def _read_log(self, found: ScannedFile, others: list[SourceRow]) -> Iterator[SyncEvent]:
        known = self._known.get(found.path)
        source = SourceRow(0, self._catalog.machine, found.path, "other", "")
        if known and known.kind == "log":
            source.kind, source.type, source.fingerprint = "log", known.type, known.fingerprint
        count, signature = 0, found.signature
        try:
            if log_format := self._parts.logs.recognise(found.path):
                source.kind, source.type = "log", log_format
                if not self._save_log(source):
                    return
                for batch in self._parts.logs.import_log(source):
                    count += batch.turns
                    self._report.not_understood.update(batch.not_understood)
                    yield Progress("reading", self._done + min(batch.bytes_read, found.size), self._total)
            elif source.kind == "log" or (found.path == self._collection.root and is_named_as_log(found.path)):
                raise UnreadableFileError("not a conversation log in any format that bethink knows")
        except UnreadableFileError as error:
            source.kind, source.problem = "log", str(error)
        except OSError as error:
            source.kind, source.problem, signature = "log", f"cannot be read: {error.strerror}", ""
        source.signature, source.fingerprint = signature, self._log_fingerprint
        self._done += found.size
        if source.kind == "other":
            others.append(source)
            self._pass_over(found.path)
        elif self._save_log(source):
            self._report.passages += count
            yield self._skip(found.path, source.problem) if source.problem else self._indexed(found.path, count)

    def _save_log(self, source: SourceRow) -> bool:
        """False if the owner has removed it since the files were listed."""
        with self._catalog.write() as db:
            stored = sources.by_path(db, source.machine, source.path)
            if stored and stored.kind == "removed":
                return False
            if stored and stored.kind == "document":
                sources.empty(db, [stored.id])
            keeping.note_reading(db, stored)
            if self._following:
                self._following.admit(db, [(source, None)])
            self._save(db, [source])
            imported_copies.replace_turns_kept_apart(db, source.id)
        return True

    def _save(self, db: Transaction, read: list[SourceRow]) -> FileMarks:
        """Store sources as members, over whatever another process has written since they were listed."""
        marks = FileMarks(db, self._catalog.machine, self._path_labels(db))
        for source in read:
            marks.admit(source)
            floor = marks.path_labels.floor_of(source) or self._collection.labels
            stored = sources.by_path(db, source.machine, source.path)
            source.id, source.resume_at = (stored.id, stored.resume_at) if stored else (0, None)
            source.labels = stored.labels if stored else floor
            sources.save(db, source)
            sources.relabel(db, source, floor)
        sources.join(db, self._collection.id, [source.id for source in read])
        return marks

    def _settle(self, listing: Listing, unchanged: list[SourceRow]) -> Iterator[SyncEvent]:
        """Take in the files that another collection has read already, and sweep those that are gone."""
        listed = {found.path for found in listing.files} - self._left_out
        gone = [
            source
            for path, source in self._known.items()
            if source.id in self._members and path not in listed and self._is_gone(source, listing)
        ]
        if not self._report.dry_run:
            with self._catalog.write() as db:
                self._path_labels(db)
                joining = sources.by_ids(db, [source.id for source in unchanged if source.id not in self._members])
                sources.join(db, self._collection.id, list(joining))
                keeping.tell(
                    self._report, keeping.spare_conversations(db, self._collection, gone, self._catalog.machine)
                )
                gone = [each for each in gone if each.kind != "log" or self._collection.id in kept.holders(db, each.id)]
                sources.leave(db, self._collection.id, [source.id for source in gone])
                if not self._following:
                    moves.forget_origins(db, self._catalog.machine, self._collection.root)
                if self._total:
                    imported.drop_emptied(db)
                unopened = self._passed_over | {each.path: each.reason for each in listing.skipped}
                passed_over.replace(db, self._collection.id, unopened, self._looks_at)
                collections.mark_synced(db, self._collection.id, listing.root_identity, time.time())
        for source in gone:
            if source.kind in ("document", "log") and not source.problem:
                self._report.removed += 1
                yield FileRemoved(source.path)

    def _looks_at(self, path: str) -> bool:
        return self._within is None or not self._within.isdisjoint(upwards(path))

    def _is_gone(self, source: SourceRow, listing: Listing) -> bool:
        if any(relative_to(folder, source.path) is not None for folder in listing.unlisted):
            return False
        # Harnesses delete their logs, and the conversation should outlive that. An exclusion does remove it.
        # One that is marked to be read again has neither a cursor nor a fingerprint.
        has_turns = source.kind == "log" and (source.resume_at is not None or not source.fingerprint)
        return not (has_turns and is_selected(self._collection, source.path))

    def _path_labels(self, db: Transaction) -> PathLabels:
        path_labels = PathLabels.load(db, self._catalog.machine, only_below=self._collection.root)
        if all(held.id != self._collection.id for held in path_labels.collections):
            raise NotFoundError(f"the collection {self._collection.name!r} was removed while it was being read")
        return path_labels

    def _indexed(self, path: str, count: int) -> FileIndexed:
        known = self._known.get(path)
        if known and known.signature and not known.problem and known.kind != "other":
            self._report.updated += 1
        else:
            self._report.added += 1
        return FileIndexed(path, count)

    def _skip(self, path: str, reason: str) -> FileSkipped:
        self._report.skipped.append(FileSkipped(path, reason))
        return self._report.skipped[-1]

    def _pass_over(self, path: str) -> None:
        extension = os.path.splitext(printable_path(path))[1].lower()
        self._report.other_types[extension or "(none)"] += 1
        if why := self._choice.left_out(path):
            counter = self._report.code_left_out if why is LeftOut.CODE else self._report.images_left_out
            counter[extension or "(none)"] += 1
        self._passed_over[path] = why.value if why else f"no reader for {extension or 'files without an extension'}"
        if path == self._collection.root:
            self._skip(path, self._passed_over[path])


def _still_applies(db: Transaction, reading: Reading) -> bool:
    """Since the files were listed, the owner may have removed one, or the passages that were found current."""
    stored = sources.by_path(db, reading.source.machine, reading.source.path)
    if stored and stored.kind == "removed":
        return False
    return reading.passages is not None or (stored is not None and stored.content_hash == reading.source.content_hash)
