"""One snapshot of a memory as lines. What is forgotten, here or in another memory, is in none of them."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from bethink.api.types.notes import Change, Note
from bethink.core.projects import written_entry
from bethink.core.records import Passage, entry_id
from bethink.core.trust import strictest
from bethink.exchange import lines, origins
from bethink.exchange.lines import Line, SessionName
from bethink.exchange.naming import Names, label_keys, place_of
from bethink.exchange.past import Past, change_key, is_proposal
from bethink.exchange.texts import text_lines
from bethink.memory import corrections
from bethink.store.database import Transaction, batches
from bethink.store.tables import (
    collections,
    driven_spans,
    exchange,
    given_messages,
    identity,
    imported,
    mutes,
    notes,
    passage_taints,
    passages,
    projects,
    sessions,
    sources,
    turns,
    vouches,
)
from bethink.store.tables.sources import SourceRow
from bethink.store.tables.turn_facts import Ending, Facts
from bethink.workspace.paths import printable_path

_BATCH = 500
_ID = re.compile("[0-9a-f]{16}")


class Snapshot:
    def __init__(self, db: Transaction, origin: str, machine: str) -> None:
        self._db = db
        self._origin = origin
        self._machine = machine
        self._past = Past(db)
        self._inherits_until = exchange.inherits_until(db)
        self._sessions = dict(sorted(sessions.by_ids(db, list(self._inherits_until)).items()))
        self._names = Names(self._sessions.values())
        # The owner may write an entry again after forgetting it.
        standing = {entry_id(file, text) for file in identity.FILES for text in identity.entries(db, file)}
        self._past.forgotten -= standing - self._past.elsewhere

    def content(self) -> Iterator[Line]:
        yield lines.Header(format=lines.FORMAT, version=lines.VERSION, origin=self._origin, exported_at=time.time())
        yield from (lines.Forgotten(id=each) for each in sorted(filter(_ID.fullmatch, self._past.forgotten)))
        for folder, repository, clone in exchange.sightings(self._db):
            yield lines.Project(folder=folder, repository=repository, clone=clone)
        yield from map(self._session, self._sessions.values())
        for session_id, name in self._names.sessions.items():
            given = given_messages.of_session(self._db, session_id)
            yield from (lines.Message(session=name, **each._asdict()) for each in given)
        for part in (self._reads, self._changes, self._notes, self._entries, self._vouches, self._collections):
            yield from part()
        for part in (self._conversations, self._marks, self._documents):
            yield from part()
        yield from text_lines(self._db)

    def _session(self, row: sessions.SessionRow) -> Line:
        is_untitled = sessions.title_mark(row.id) in self._past.forgotten
        return lines.Session(
            session=self._names.sessions[row.id],
            title="" if is_untitled else row.title,
            title_forgotten=is_untitled,
            folder=row.folder,
            project=projects.reported_folder(self._db, row.id),
            epoch=row.epoch,
            parent=self._names.sessions.get(row.parent_id or 0),
            subagent=row.is_subagent,
            inherits_until=self._inherits_until[row.id],
            driven=tuple(lines.Driven(**each._asdict()) for each in driven_spans.of_session(self._db, row.id)),
        )

    def _reads(self) -> Iterator[Line]:
        for table, key in (("session_rises", "session_id"), ("passage_taints", "public_id")):
            if self._db.damaged(table, key):
                raise passages.damage_error("the record of what sessions have read")
        for session_id, name in self._names.sessions.items():
            for rise in sessions.rises(self._db, session_id):
                source = None if rise.source is None else self._names.source(rise.source)
                told: dict[str, Any] = {
                    "cause": rise.cause,
                    "source": source,
                    "via": rise.via,
                    "in_log": rise.in_own_log,
                }
                yield lines.Read(session=name, time=rise.time, **told, **label_keys(rise.labels))

    def _changes(self) -> Iterator[Line]:
        keys = exchange.change_keys(self._db)
        for change in exchange.changes_in_order(self._db):
            keys.setdefault(change.id, change_key(change))
            made_with, before = corrections.made_with(change), corrections.sources_before(change)
            known = passage_taints.sources_of(self._db, [made_with, before])
            yield lines.Change(
                id=keys[change.id],
                origin=change.imported_from,
                time=change.time.timestamp(),
                action=change.action,
                file=change.file,  # type: ignore[arg-type]
                session=_author(change),
                before=self._unforgotten(change.file, change.before),
                after=self._unforgotten(change.file, change.after),
                notes_removed=self._versions(
                    change.notes_removed, is_before_update=change.action == "update", were=known.get(before)
                ),
                notes_added=self._versions(change.notes_added),
                source=change.source,
                rule_ids=change.rule_ids,
                undoes=keys.get(change.undoes or 0),
                had_read=self._names.sources(known.get(made_with, ())),
            )

    def _unforgotten(self, file: str, entries: Sequence[str]) -> tuple[str, ...]:
        return tuple(each for each in entries if not self._past.has_forgotten_entry(file, each))

    def _versions(
        self, versions: Sequence[Note], *, is_before_update: bool = False, were: frozenset[str] | None = None
    ) -> tuple[lines.NoteVersion, ...]:
        kept = [note for note in versions if note.id not in self._past.forgotten and not is_proposal(note)]
        known = passage_taints.sources_of(self._db, [note.id for note in kept])
        its = {note.id: were if is_before_update else known.get(note.id) for note in kept}
        return tuple(lines.NoteVersion(**self._note_keys(note, its[note.id])) for note in kept)

    def _note_keys(self, note: Note, its_sources: frozenset[str] | None) -> dict[str, Any]:
        same = ("id", "text", "kind", "file", "epoch", "tags", "importance", "pinned", "project", "only_in", "status")
        return {name: getattr(note, name) for name in (*same, "superseded_by")} | {
            "time": note.created_at.timestamp(),
            "session": _author(note),
            "note_type": note.type,
            "sources": self._names.sources(its_sources or ()),
            **label_keys(note.labels),
        }

    def _notes(self) -> Iterator[Line]:
        past, removed = self._past, self._past.ever_removed - self._past.proposals
        for rows in batches(exchange.note_rows(self._db), _BATCH):
            ids = [each.id for each in passage_taints.by_rows(self._db, rows)]
            known, came_from = passage_taints.sources_of(self._db, ids), imported.origins_of_notes(self._db, ids)
            removed.difference_update(ids)
            for note in notes.by_ids(self._db, ids):
                if is_proposal(note):
                    yield from self._entry(note.file or "", note, note.created_at.timestamp(), came_from.get(note.id))
                elif note.id not in past.forgotten:
                    keys = self._note_keys(note, known.get(note.id)) | self._revision(note.id)
                    yield lines.Note(origin=came_from.get(note.id), **keys)
        yield from (lines.RemovedNote(id=each, **self._revision(each)) for each in sorted(removed))

    def _revision(self, note_id: str) -> dict[str, Any]:
        return dict(zip(("revised_at", "revisions"), self._past.revisions[note_id], strict=True))

    def _entries(self) -> Iterator[Line]:
        for file in identity.FILES:
            for entry in identity.stored(self._db, file):
                yield from self._entry(file, entry, entry.created_at, None)

    def _entry(self, file: Any, entry: Note | Passage, time: float, origin: str | None) -> Iterator[Line]:
        if not self._past.has_forgotten_entry(file, written_entry(entry.text, entry.only_in)):
            waiting = isinstance(entry, Note)
            yield lines.Entry(
                file=file, text=entry.text, time=time, only_in=entry.only_in, origin=origin, waiting=waiting
            )

    def _vouches(self) -> Iterator[Line]:
        yield from (lines.Vouch(source=name) for name in vouches.every(self._db))
        for name, origin in imported.open_vouches(self._db).items():
            yield lines.Vouch(source=name, origin=origin, waiting=True)

    def _origin_of(self, machine: str) -> str | None:
        """None for this memory's own."""
        origin = imported.origin_in(machine) or origins.of_machine(self._db, machine, self._origin, self._machine)
        return None if origin == self._origin else origin

    def _collections(self) -> Iterator[Line]:
        placed = projects.of_collections(self._db)
        for each in collections.every(self._db):
            where: dict[str, Any] = {"root": printable_path(each.root), "only_in": placed.get(each.id)}
            yield lines.Collection(
                name=each.name, origin=self._origin_of(each.machine), **where, **label_keys(each.labels)
            )

    def _files(self, kind: str) -> Iterator[tuple[SourceRow, dict[str, Any]]]:
        for ids in batches(exchange.sources_with(self._db, kind), _BATCH):
            holders = sources.collection_names(self._db, ids)
            for source_id, source in sorted(sources.by_ids(self._db, ids).items()):
                keys = {"path": printable_path(source.path), "format": source.type, **label_keys(source.labels)}
                held = {"collections": holders.get(source_id, ()), "origin": self._origin_of(source.machine)}
                yield source, keys | held

    def _thread(self, thread: int) -> Iterator[tuple[Passage, frozenset[str], tuple[Facts, Ending] | None]]:
        for rows in batches(exchange.rows_in_thread(self._db, thread), _BATCH):
            found, facts = passages.by_rows(self._db, rows), exchange.facts_of(self._db, rows) if thread < 0 else {}
            taints = {each.row: each.taint.sources for each in passage_taints.by_rows(self._db, rows)}
            yield from ((found[row], taints[row], facts.get(row)) for row in rows)

    def _conversations(self) -> Iterator[Line]:
        numbers: dict[int | None, int] = {}
        for number, (source, keys) in enumerate(self._files("turn"), 1):
            numbers[source.id] = number
            yield lines.Log(number=number, **keys)
        for session_id, name in self._names.sessions.items():
            for _, group in groupby(self._thread(-session_id), lambda each: each[0].record):
                pieces, of_pieces, facts = zip(*group, strict=True)
                ids = {turns.content_mark(name.id, pieces[0].created_at, pieces[0].text), *(each.id for each in pieces)}
                if self._past.forgotten.isdisjoint(ids):
                    its_sources = frozenset[str]().union(*of_pieces)
                    yield self._turn(name, pieces, its_sources, facts[0], numbers.get(pieces[0].source_id))

    def _turn(
        self,
        session: SessionName,
        pieces: Sequence[Passage],
        its_sources: frozenset[str],
        facts: tuple[Facts, Ending] | None,
        log: int | None,
    ) -> Line:
        first = pieces[0]
        return lines.Turn(
            id=first.id,
            session=session,
            time=first.created_at,
            role=first.role or "other",
            text=first.text,
            continued=tuple(lines.Piece(id=each.id, text=each.text) for each in pieces[1:]),
            speaker=first.who,
            project=first.project,
            tags=tuple(filter(None, first.tags)),
            epoch=first.epoch or 0,
            record=first.record or 0,
            ref=first.ref,
            log=log,
            place=place_of(first.location),
            facts=facts and _facts(*facts),
            sources=self._names.sources(its_sources),
            **label_keys(strictest(each.labels for each in pieces)),
        )

    def _marks(self) -> Iterator[Line]:
        for (session_id, turn_id), (marked_at, mark) in exchange.mark_states(self._db).items():
            if turn_id not in self._past.forgotten:
                status, reason = mark or (None, "")
                name = self._names.sessions[session_id]
                yield lines.Mark(session=name, turn=turn_id or None, time=marked_at, status=status, reason=reason)
        for passage_id, (decided_at, is_muted) in sorted(mutes.decisions(self._db).items()):
            if passage_id not in self._past.forgotten:
                yield lines.Mute(id=passage_id, time=decided_at, muted=is_muted)

    def _documents(self) -> Iterator[Line]:
        for source, keys in self._files("document"):
            origin = imported.origin_in(source.machine)
            seen_at = imported.document_seen_at(self._db, origin, source.path) if origin else None
            yield lines.Document(content_hash=(source.content_hash or b"").hex() or None, seen_at=seen_at, **keys)
            for each, its_sources, _ in self._thread(source.id):
                yield lines.Passage(
                    **{name: getattr(each, name) for name in ("id", "text", "context", "aliases", "heading")},
                    time=each.created_at,
                    tags=tuple(filter(None, each.tags)),
                    place=place_of(each.location),
                    sources=self._names.sources(its_sources),
                    **label_keys(each.labels),
                )


def _author(written: Note | Change) -> SessionName | None:
    return SessionName(harness=written.harness or "plain", id=written.session) if written.session else None


def _facts(facts: Facts, ending: Ending) -> lines.Facts:
    files = tuple(lines.ChangedFile(**each._asdict()) for each in facts.files)
    failures = tuple(f"{mark:x}" for mark in ending.marks)
    return lines.Facts(branch=facts.branch, action=facts.action, outcome=ending.outcome, files=files, failures=failures)
