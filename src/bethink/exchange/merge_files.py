"""Takes in collections and documents, and makes the rows of imported logs."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence

from bethink.core.records import Passage, passage_id
from bethink.core.taint import Taint
from bethink.core.trust import Labels
from bethink.exchange import lines
from bethink.exchange.jsonl import BadLineError
from bethink.exchange.merge_state import MergeState
from bethink.exchange.naming import location_of
from bethink.ingest import imported_copies
from bethink.store.tables import collections, exchange, imported, passage_taints, passages, sources
from bethink.store.tables.collections import Collection
from bethink.store.tables.sources import SourceKind, SourceRow
from bethink.store.tables.vouches import Cover


class FileMerge:
    def __init__(self, state: MergeState, machine: str) -> None:
        self._state = state
        self._db = state.db
        self._machine = machine
        self._told: dict[tuple[str, str], lines.Collection] = {}  # by machine and name
        self._stored = {(each.machine, each.name): each.id for each in collections.every(self._db)}

    def learn_collections(self, content: Iterable[lines.Line]) -> None:
        """One is stored only when a file comes in for it."""
        for line in content:
            assert isinstance(line, lines.Collection)
            self._told[self._machine_of(line), line.name] = line

    def is_removed_here(self, line: lines.File) -> bool:
        """Whether the owner has un-indexed the file at this path."""
        own = sources.by_path(self._db, self._machine, line.path)
        return bool(own and own.kind == "removed")

    def save(self, line: lines.File, kind: SourceKind, content_hash: bytes | None = None) -> SourceRow:
        """Its labels are the strictest that it has ever come with."""
        machine = self._machine_of(line)
        source = sources.by_path(self._db, machine, line.path)
        source = source or SourceRow(0, machine, line.path, kind, line.format, labels=line.labels)
        source.content_hash = content_hash
        sources.save(self._db, source)
        sources.relabel(self._db, source, source.labels | line.labels)
        for collection_id in (self._collection(machine, name) for name in line.collections):
            sources.join(self._db, collection_id, [source.id])
            collections.mark_synced(self._db, collection_id, "", time.time())
        return source

    def require_collections(self, line: lines.File) -> None:
        for name in line.collections:
            if (self._machine_of(line), name) not in self._told:
                raise BadLineError(f"no line describes the collection {name!r:.80}")

    def merge_documents(self, content: Iterable[lines.Line]) -> None:
        document, its_passages = None, list[lines.Passage]()
        for line in content:
            if isinstance(line, lines.Document):
                self.require_collections(line)
                if document:
                    self._merge_document(document, its_passages)
                document, its_passages = line, []
            elif document and isinstance(line, lines.Passage):
                its_passages.append(line)
            else:
                raise BadLineError("a passage must follow its document")
        if document:
            self._merge_document(document, its_passages)

    def _machine_of(self, line: lines.File | lines.Collection) -> str:
        return imported.machine_of(self._state.origin(line.origin))

    def _collection(self, machine: str, name: str) -> int:
        if (machine, name) not in self._stored:
            line = self._told[machine, name]
            self._stored[machine, name] = collections.save(
                self._db, Collection(name, machine, line.root, "", line.labels)
            )
            if line.only_in:
                exchange.add_collection_project(self._db, self._stored[machine, name], line.only_in)
        return self._stored[machine, name]

    def _merge_document(self, line: lines.Document, content: Sequence[lines.Passage]) -> None:
        db, state, origin = self._db, self._state, self._state.origin(line.origin)
        is_own = origin == state.own_origin
        own = sources.by_path(db, self._machine, line.path) if is_own else None
        seen_at = state.header.exported_at if line.seen_at is None else line.seen_at
        texts = "\n".join(each.text for each in content)
        digest = bytes.fromhex(line.content_hash) if line.content_hash else passages.content_hash(texts.encode())
        incoming = SourceRow(0, self._machine_of(line), line.path, "document", line.format, content_hash=digest)
        taints = [(each.text, state.numbers.taint(each, line.labels)) for each in content]
        stored, same = sources.by_path(db, incoming.machine, line.path), imported_copies.same_files(db, incoming)
        is_stored = stored is not None and stored.content_hash == digest
        for each in (*same, *([stored] if stored and is_stored else [])):
            state.tightened += imported_copies.tighten(db, each, line.labels, taints)
        # Of its own files this memory knows best, also when another hands an old version back.
        if own or (is_own and line.origin) or seen_at < imported.document_seen_at(db, origin, line.path):
            return
        imported.see_document(db, origin, line.path, seen_at)
        if is_stored or self.is_removed_here(line) or not content:
            return
        earlier = dict(imported_copies.texts_and_taints(db, stored.id)) if stored else {}
        if stored:
            state.updated["document"] += 1
            (sources.delete if same else sources.empty)(db, [stored.id])
        if not same:
            state.added["document"] += not stored
            own_taints = [taint | earlier.get(text, Taint()) for text, taint in taints]
            self._insert(self.save(line, "document", digest), content, own_taints)

    def _insert(self, source: SourceRow, content: Sequence[lines.Passage], taints: Sequence[Taint]) -> None:
        taken, cover = set(passages.rows_by_id(self._db, [each.id for each in content])), Cover(self._db)
        new, its_sources = [], {}
        for position, (line, taint) in enumerate(zip(content, taints, strict=True)):
            own_id = passage_id(line.id, source.id, position) if line.id in taken else line.id
            taken.add(own_id)
            its_sources[own_id] = taint.sources
            labels: Labels = cover.labels(taint)
            new.append(
                Passage(
                    *(own_id, "document", source.type, line.text, line.time, labels, position),
                    **{name: getattr(line, name) for name in ("context", "aliases", "heading", "tags")},
                    location=location_of(line.place),
                    source_id=source.id,
                )
            )
        passages.insert(self._db, new)
        passage_taints.save(self._db, its_sources)
