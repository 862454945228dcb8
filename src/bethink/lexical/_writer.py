"""The writer: the only one who changes an index."""

import os
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Self

from bethink.core import file_locks
from bethink.core.errors import InvalidRequestError, NotFoundError
from bethink.lexical._buffer import DocumentBuffer, checked_value
from bethink.lexical._commit import HeldSegment, open_commit
from bethink.lexical._deletions import DeletionQueue
from bethink.lexical._directory import Directory, storage_errors
from bethink.lexical._errors import ClosedError, CloseError, SchemaError
from bethink.lexical._manifest import SegmentEntry, pack_live
from bethink.lexical._merging import choose_merge, merge_sections
from bethink.lexical._ownership import Lease
from bethink.lexical._reader import IndexReader
from bethink.lexical._schema import StoredField, known_field
from bethink.lexical._segment import Sections
from bethink.lexical._snapshot import LiveSegment

_BUFFER_SIZE = 128 << 20  # In characters. A fuller buffer is flushed.


class IndexWriter:
    """Use it from one thread at a time. A call that fails can be repeated; closing drops what was not committed."""

    def __init__(self, directory: Directory, auto_merge: bool, timeout: float) -> None:
        self._directory = directory
        self._auto_merge = auto_merge
        directory.read_manifest()  # Leave no lock file in a folder that is not an index.
        with storage_errors("lock", directory.lock_path):
            lock = directory.lock(timeout)
        self._lease = Lease(directory, "writer")
        self._finalizer = weakref.finalize(self, _clean_up, self._lease, lock, os.getpid())
        try:
            self._lease.hold_open_files()
            self._manifest, self._segments = open_commit(self._lease)
            directory.sweep()
            # Another process may still be reading a segment that an earlier writer never committed.
            self._next_id = max([self._manifest.next_segment, *(used + 1 for used in directory.segment_ids())])
        except BaseException:
            self._finalizer()
            raise
        self.schema = self._manifest.schema
        self._buffer = DocumentBuffer(self.schema)
        self._deletions = DeletionQueue()

    def __enter__(self) -> Self:
        self._require_open()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            self.close()
        except CloseError as failure:
            if error is None:
                raise
            error.add_note(str(failure))

    @property
    def segments(self) -> tuple[int, ...]:
        """The ids of the flushed segments, oldest first."""
        return tuple(held.file.id for held in self._segments)

    def add_document(self, /, **fields: str | int) -> None:
        """Add a document, which may leave fields out."""
        self._make_room()
        self._buffer.add(fields)

    def update_document(self, field: str | None = None, term: str | int | None = None, /, **fields: str | int) -> None:
        """Delete the documents that hold the term and add one. If the new one is refused, nothing is deleted.

        `field` and `term` may be given by name, unless the schema has fields of those names.
        """
        self._make_room()
        field = str(fields.pop("field", None)) if field is None else field
        term = self._checked_term(field, fields.pop("term", None) if term is None else term)
        self._buffer.add(fields)
        self._deletions.add(field, term, self._buffer.doc_count - 1)

    def delete_by_term(self, field: str, term: str | int) -> None:
        """Delete the documents added so far that hold the keyword, number, or analysed term."""
        self._require_open()
        self._deletions.add(field, self._checked_term(field, term), self._buffer.doc_count)

    def flush(self) -> None:
        """Write the buffered documents as a segment. They are neither visible nor durable yet."""
        self._flush()
        while self._auto_merge and (run := choose_merge(self._segments)):
            self._merge(run)

    def refresh(self) -> IndexReader:
        """A new reader that sees every change so far, committed or not."""
        self.flush()
        return IndexReader(self._lease.fork("reader"), self._manifest, self._segments)

    def commit(self, metadata: Mapping[str, str] | None = None) -> None:
        """Make every change durable, at once. `metadata` replaces that of the last commit, which is otherwise kept."""
        metadata = self._manifest.metadata if metadata is None else metadata
        if not isinstance(metadata, Mapping) or not all(isinstance(x, str) for pair in metadata.items() for x in pair):
            raise InvalidRequestError("a commit's metadata must map strings to strings")
        self.flush()
        manifest = replace(
            self._manifest,
            generation=self._manifest.generation + 1,
            next_segment=self._next_id,
            segments=tuple(SegmentEntry(file.id, file.checksum, pack_live(part.live)) for file, part in self._segments),
            metadata=dict(metadata),
        )
        self._directory.write_manifest(manifest)
        self._manifest = manifest
        self._directory.sweep()  # The commit stands whatever happens here; close() tries again and reports.

    def merge(self, segments: Iterable[int] | None = None) -> None:
        """Rewrite segments as one, without their deleted documents: all, or those named and any between them."""
        self._flush()
        ids = self.segments
        chosen = ids if segments is None else tuple(segments)
        for segment_id in chosen:
            if segment_id not in ids:
                raise NotFoundError(f"there is no segment {segment_id!r}; the index has {list(ids)}")
        if places := sorted(map(ids.index, chosen)):
            self._merge(slice(places[0], places[-1] + 1))

    def close(self) -> None:
        """Drop uncommitted changes and free the index. Every step is tried, and failures are raised together."""
        errors = self._finalizer()
        self._segments, self._buffer = [], DocumentBuffer(self.schema)
        if errors:
            raise CloseError(errors)

    def _require_open(self) -> None:
        if not self._finalizer.alive:
            raise ClosedError("this writer is closed; open another with index.writer()")

    def _make_room(self) -> None:
        self._require_open()
        if self._buffer.size >= _BUFFER_SIZE:
            self.flush()

    def _checked_term(self, field: str, term: object) -> str | int:
        if isinstance(known_field(self.schema, field), StoredField):
            raise SchemaError(f"field {field!r} is not indexed; delete by a keyword, text or number field")
        if isinstance(term, str) and not term:
            raise SchemaError(f"cannot delete by an empty string: no document holds that as a term of {field!r}")
        return checked_value(self.schema, field, term)

    def _flush(self) -> None:
        self._require_open()
        deletions, segments = self._deletions, list(self._segments)
        if deletions:
            segments = [HeldSegment(f, p.without(deletions.victims(f.segment, from_buffer=False))) for f, p in segments]
        if self._buffer.doc_count:
            file, part = self._write(self._buffer.doc_count, self._buffer.pack())
            segments.append(HeldSegment(file, part.without(deletions.victims(file.segment, from_buffer=True))))
        self._segments, self._buffer, self._deletions = segments, DocumentBuffer(self.schema), DeletionQueue()

    def _merge(self, run: slice) -> None:
        parts = [held.part for held in self._segments[run]]
        if len(parts) == 1 and parts[0].live is None:
            return
        for held in self._segments[run]:  # Or damage since they were opened would get a fresh checksum.
            held.file.verify_again()
        doc_count = sum(part.doc_count for part in parts)
        self._segments[run] = [self._write(doc_count, merge_sections(self.schema, parts))] if doc_count else []
        self._lease.keep_only(held.file for held in self._segments)

    def _write(self, doc_count: int, sections: Sections) -> HeldSegment:
        self._next_id += 1
        file = self._lease.hold(self._directory.write_segment(self._next_id - 1, self.schema, doc_count, sections))
        return HeldSegment(file, LiveSegment(file.segment))


def _clean_up(lease: Lease, lock: int, owner_pid: int) -> list[Exception]:
    if os.getpid() != owner_pid:  # A forked child must not take the lock and the files from its parent.
        return []
    errors: list[Exception] = []
    try:
        lease.release()  # Whatever it fails to remove, the sweep meets again.
        errors += lease.directory.sweep()
    finally:
        try:
            file_locks.unlock_file(lease.directory.lock_path, lock)
        except OSError as error:
            errors.append(error)
    return errors
