"""Turns passages into hits: where each stands, and whether its file is still as it was read."""

from __future__ import annotations

import os
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bethink.api.types.recall import Hit, Provenance
from bethink.core.projects import Project
from bethink.core.records import Passage, to_datetime
from bethink.lexical import Analyzer
from bethink.recall.changed_since import ChangeFinder
from bethink.recall.excerpt import excerpt
from bethink.recall.selection import Chosen
from bethink.recall.standing import with_standing
from bethink.store.search.view import View
from bethink.store.tables import added_texts, imported, passages, session_prefixes, sessions, sources
from bethink.store.tables.sources import SourceRow
from bethink.workspace.paths import file_signature, open_regular, printable_path

_MOST_OTHER_PLACES = 20
_MOST_BYTES_COMPARED = 5_000_000


class Citer:
    """Serves one response."""

    def __init__(
        self, view: View, machine: str, analyzer: Analyzer, weights: Mapping[str, float], home: Project = Project()
    ) -> None:
        self._home = home
        self._view = view
        self._machine = machine
        self._analyzer = analyzer
        self._weights = weights
        self._changes = ChangeFinder(view.db, view.clearance)
        self._stale: dict[int, bool] = {}
        self._collections: dict[int, list[str]] = {}
        self._sessions: dict[int, sessions.SessionRow] = {}
        self._short_names: dict[str, str] = {}
        self._metadata: dict[int, dict[str, Any]] = {}
        self.sources: dict[int, SourceRow] = {}

    def hits(self, chosen: Sequence[Chosen], *, whole: bool, explain: bool) -> list[Hit]:
        if not chosen:
            return []
        documents = [each.passage.row for each in chosen if each.passage.kind == "document"]
        repeated = passages.repeated_among(self._view.db, documents)
        copies = [self._copies(each, repeated) for each in chosen]
        self._look_up([*(each.passage for each in chosen), *(copy for same in copies for copy in same)])
        hits = [self._hit(each, same, whole, explain) for each, same in zip(chosen, copies, strict=True)]
        return with_standing(self._view, self._home, hits, [each.passage for each in chosen])

    def _hit(self, chosen: Chosen, copies: list[Passage], whole: bool, explain: bool) -> Hit:
        ranked, passage = chosen.ranked, chosen.passage
        shown = excerpt(passage.text, self._analyzer, self._weights, whole=whole)
        return Hit(
            id=passage.id,
            content=shown.text,
            content_length=len(passage.text),
            content_start=shown.start,
            highlights=shown.highlights,
            score=round(float(ranked.score), 4),
            confidence=round(float(ranked.confidence), 4),
            source=ranked.source,
            kind=passage.kind,
            type=passage.type,
            created_at=to_datetime(passage.created_at),
            who=passage.who,
            project=passage.project,
            tags=passage.tags,
            pinned=passage.pinned,
            importance=passage.importance,
            labels=passage.labels,
            stale=self._is_stale(passage),
            provenance=replace(self._provenance(passage), also=tuple(map(self._provenance, copies))),
            explain=ranked.explanation() if explain else None,
            outdated_by=chosen.outdated_by,
            changed_since=self._changes.since(passage, shown.text),
            metadata=self._metadata.get(passage.source_id or 0),
        )

    def _copies(self, chosen: Chosen, repeated: Container[int]) -> list[Passage]:
        passage = chosen.passage
        if passage.kind != "document":
            return chosen.copies[:_MOST_OTHER_PLACES]
        if passage.row not in repeated:
            return []
        rows = passages.rows_with_same_text(self._view.db, passage.row, 1000)
        return list(
            self._view.passages([row for row in rows if self._view.eligible[row]][:_MOST_OTHER_PLACES]).values()
        )

    def _look_up(self, cited: Sequence[Passage]) -> None:
        db = self._view.db
        source_ids = list({each.source_id for each in cited if each.source_id is not None} - self.sources.keys())
        self.sources |= sources.by_ids(db, source_ids)
        self._collections |= sources.collection_names(db, source_ids)
        self._metadata |= added_texts.metadata_of(db, [key for key, its in self.sources.items() if its.kind == "text"])
        self._sessions |= sessions.by_ids(db, list({each.session_id for each in cited if each.session_id is not None}))
        names = {each.name for each in self._sessions.values()} - self._short_names.keys()
        self._short_names |= session_prefixes.shortened(db, names, self._view.clearance)

    def _provenance(self, passage: Passage) -> Provenance:
        source = self.sources.get(passage.source_id or 0)
        session = self._sessions.get(passage.session_id or 0)
        holders = self._collections.get(passage.source_id or 0, [])
        asked_for = [name for name in holders if name in self._view.filter.collection]
        return Provenance(
            collection=next(iter(asked_for or holders), None),
            path=printable_path(source.path) if source else passage.memory_file,
            lines=passage.location.lines,
            bytes=passage.location.bytes,
            page=passage.location.page,
            heading=passage.heading,
            paragraph=passage.location.paragraph,
            part=passage.location.part,
            session=session.name if session else None,
            short_session=self._short_names[session.name] if session else None,
            harness=session.harness if session else None,
            epoch=passage.epoch,
            record=passage.record,
            ref=passage.ref,
            role=passage.role,
            imported_from=imported.origin_of(self._view.db, passage.id, source),
        )

    def _is_stale(self, passage: Passage) -> bool:
        source = self.sources.get(passage.source_id or 0)
        if source is None or source.machine != self._machine:
            return False
        if source.id not in self._stale:
            self._stale[source.id] = _has_changed(source)
        return self._stale[source.id]


def _has_changed(source: SourceRow) -> bool:
    try:
        status = os.lstat(source.path)
        if source.kind == "log" or file_signature(status) == source.signature:  # a log grows, but its past stands
            return False
        if status.st_size > _MOST_BYTES_COMPARED:
            return True
        with open_regular(source.path) as file:
            return passages.content_hash(file.read()) != source.content_hash
    except OSError:
        return True
