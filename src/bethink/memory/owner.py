"""The owner's side of memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any

from bethink.api.listing import first
from bethink.api.operations import MemoryCalls
from bethink.api.rows import Calls, Operation
from bethink.api.types.exchange import ImportedVouch
from bethink.api.types.memory import Proposal, Review, WrittenFile
from bethink.api.types.notes import Change, Note
from bethink.api.types.rules import Rule
from bethink.api.types.sessions import Marked
from bethink.api.types.trust import TaintSources, Vouched
from bethink.core.errors import InvalidRequestError, NotFoundError, RefusedError
from bethink.core.projects import split_entry
from bethink.core.records import entry_id, iso_time
from bethink.core.taint import NOTE, SESSION
from bethink.core.trust import Labels, Sensitivity, strictest
from bethink.ingest.file_marks import FileMarks
from bethink.ingest.path_labels import PathLabels
from bethink.ingest.registry import resolve
from bethink.memory import corrections, imported_vouches, inputs, marking, source_names, vouching
from bethink.memory.actions import Actions
from bethink.memory.entries import edited, identity_file, placed, within_limit
from bethink.memory.memory_store import MemoryStore
from bethink.memory.merging import merged_entries
from bethink.memory.obsolete import Obsolete
from bethink.memory.session import Caller, LabelledSession
from bethink.rules.mining import IsOutdated
from bethink.rules.proposals import find_rule, proposed_rules
from bethink.store.database import Transaction
from bethink.store.tables import (
    history,
    identity,
    imported,
    notes,
    passage_taints,
    projects,
    purges,
    sessions,
    written_files,
)
from bethink.store.tables.memory_files import MEMORY, NAMES, NOTES
from bethink.store.tables.vouches import Cover
from bethink.store.tables.written_files import Written
from bethink.workspace.folder import StrPath
from bethink.workspace.paths import printable_path


class Memory(Actions, MemoryCalls):
    """The five actions without a session's restraints, and what only the owner may do."""

    def __init__(self, store: MemoryStore, through_gate: Callable[[Calls, Operation, dict[str, Any]], Any]) -> None:
        """Use `Engine.memory`."""
        super().__init__(store)
        self._through_gate = through_gate

    def _perform(self, operation: Operation, arguments: dict[str, Any]) -> Any:
        return self._through_gate(self, operation, arguments)

    def _review(self, peek: bool) -> Review:
        self._review_exposed_entries()
        with self._store.catalog.read() as db:
            reworded = {} if peek else corrections.unreviewed_updates(db)
        if reworded:
            with self._store.catalog.write() as db:
                corrections.mark_reviewed(db, max(reworded.values()))
        with self._store.catalog.read() as db:
            machine, cover = self._store.catalog.machine, Cover(db)
            guarded = PathLabels.load(db, machine).guarded_files()
            files = (
                _written_file(db, cover, each) for each in written_files.unapproved(db, machine) if each.path in guarded
            )
            proposals = (Proposal(note, _causes_of(db, note)) for note in notes.to_review(db))
            rules = proposed_rules(db, _outdated_by_notes(db))
            restricted = tuple(each for each in files if each.labels.is_restricted)
            return Review(tuple(proposals), restricted, rules, imported_vouches.waiting(db))

    def _taint_sources(self, explain: bool) -> TaintSources:
        with self._store.catalog.read() as db:
            return vouching.taint_sources(db, explain=explain)

    def _vouch(self, source: str, text: str | None = None) -> Vouched:
        if (name := source_names.checked(source)).startswith(SESSION):
            with self._store.catalog.read() as db:
                parts = vouching.sessions_named(db, name)[1]
            for session in (each for each in parts if not each.scope):  # The vouch is for all that it has read by now.
                LabelledSession(self._store, Caller(session.harness, session.name)).read_logs()
        with self._store.writing() as db:
            if text is None:
                corrections.require_reviewed(db, name.removeprefix(NOTE))
            elif not name.startswith(NOTE):
                raise InvalidRequestError("text is the words of a note: give it only with note:ID")
            elif any(note.text != text for note in notes.by_ids(db, [name.removeprefix(NOTE)])):
                raise RefusedError("this note has been reworded since you read it: read it again")
            return vouching.vouch(db, name)

    def _withdraw(self, source: str) -> Vouched:
        name = source_names.checked(source)
        with self._store.writing() as db:
            return vouching.withdraw(db, name)

    def _promote(self, id: str, file: str | None, text: str | None) -> Change:
        if vouch := self._imported_vouch(id):
            return Change("vouch", vouching.TRUST, source=vouch.source, id=self._vouch(vouch.source).change or 0)
        config, (rule, rule_ids) = self._store.config, self._rule(id)
        with self._store.writing() as db:
            source = rule or _note(db, id)
            taken = (source,) if isinstance(source, Note) else ()
            if text is None:
                corrections.require_reviewed(db, source.id)
            meant_for = taken[0].file if taken else None
            current = identity_file(db, config, inputs.identity_file(file or meant_for or "memory"))
            entry = (source.text if text is None else inputs.text(text, config.limits)).strip()
            if current.name in (MEMORY, meant_for):  # Who the owner is holds everywhere.
                entry = placed(entry, source.only_in if isinstance(source, Note) else source.project)
            is_there = {entry, split_entry(entry)[0]} & set(current.written)
            after = current if is_there else edited(db, current, [], [entry])
            passage_taints.save(db, {entry_id(current.name, entry): frozenset()})
            return _apply(db, Change("promote", current.name, current.written, after.written, taken, rule_ids=rule_ids))

    def _discard(self, id: str) -> Change:
        if vouch := self._imported_vouch(id):
            with self._store.writing() as db:
                return imported_vouches.reject(db, vouch)
        rule, rule_ids = self._rule(id)
        with self._store.writing() as db:
            taken = () if rule else (_note(db, id),)
            return _apply(db, Change("discard", NOTES, notes_removed=taken, rule_ids=rule_ids))

    def _imported_vouch(self, id: str) -> ImportedVouch | None:
        with self._store.catalog.read() as db:
            vouch = imported_vouches.find(db, id)
            return vouch if vouch and not notes.starting_with(db, id.strip().lower()) else None

    def _rule(self, id: str) -> tuple[Rule | None, tuple[str, ...]]:
        """The proposed rule that an id names, and all its ids. The search takes a moment, so it holds no lock."""
        id = corrections.checked_prefix(inputs.name(id, "the id"), "note or rule")
        with self._store.catalog.read() as db:
            return (None, ()) if notes.starting_with(db, id) else find_rule(db, id, _outdated_by_notes(db))

    def _approve(self, path: StrPath) -> WrittenFile:
        machine, path = self._store.catalog.machine, resolve(path)
        with self._store.writing() as db:
            if written := FileMarks(db, machine).approve(path):
                return _written_file(db, Cover(db), written)
        raise NotFoundError(f"{printable_path(path)} awaits no approval: `bethink memory review` lists what does")

    def _mark(self, id: str, status: str, reason: str, harness: str | None) -> Marked:
        mark = marking.checked_mark(status, reason)
        with self._store.writing() as db:
            return marking.set_mark(db, id, harness, mark)

    def _unmark(self, id: str, harness: str | None) -> Marked:
        with self._store.writing() as db:
            return marking.set_mark(db, id, harness, None)

    def _history(self, file: str | None, limit: int) -> list[Change]:
        name = file and f"{file}".removesuffix(".md") + ".md"
        if name and name not in NAMES:
            raise InvalidRequestError(f'the file must be "memory", "user" or "notes", not {file!r:.80}')
        with self._store.catalog.read() as db:
            changes = (change for change in history.latest_first(db) if not name or _touches(change, name))
            return first(changes, limit)

    def _undo(self, change: int | None) -> Change:
        with self._store.writing() as db:
            undone = _latest_standing(db) if change is None else _standing(db, change)
            if undone.file == vouching.TRUST:
                return vouching.undo(db, undone)
            before, after = undone.after, undone.before
            if undone.file != NOTES:
                current = identity_file(db, self._store.config, undone.file)
                before, after = current.written, undone.before
                if before != undone.after:
                    _require(undone, set(undone.added) <= set(before))
                    after = within_limit(db, current, merged_entries(before, after, undone.after.__contains__)).written
            present = notes.by_ids(db, [note.id for note in (*undone.notes_added, *undone.notes_removed)])
            _require(undone, {note.version for note in present} <= {note.version for note in undone.notes_added})
            undoing = Change("undo", undone.file, before, after, tuple(present), undone.notes_removed)
            return _apply(db, replace(undoing, undoes=undone.id, rule_ids=undone.rule_ids))


def _apply(db: Transaction, change: Change) -> Change:
    if change.before != change.after:
        identity.set_entries(db, change.file, change.after)
        # To bring back an entry whose cover has been withdrawn is to approve it.
        back, cover = passage_taints.sources_of(db, [entry_id(change.file, text) for text in change.added]), Cover(db)
        passage_taints.save(db, {each: frozenset() for each, its in back.items() if any(map(cover.taints, its))})
    removed, added = ({note.id for note in each} for each in (change.notes_removed, change.notes_added))
    notes.delete(db, list(removed - added))
    purges.retire(db, list(removed - added))
    purges.reinstate(db, list(added))
    notes.replace(db, [note for note in change.notes_added if note.id in removed])
    notes.append(db, [note for note in change.notes_added if note.id not in removed])
    return history.record(db, change)


def _outdated_by_notes(db: Transaction) -> IsOutdated:
    @cache
    def obsolete_in(folder: str) -> Obsolete:
        return Obsolete(db, projects.find(db, folder), Sensitivity.PRIVATE)

    return lambda each: obsolete_in(each.prompt.project or "").was_replaced_since(each.request.words, each.prompt.time)


def _note(db: Transaction, note_id: object) -> Note:
    try:
        return corrections.find_note(db, inputs.name(note_id, "a note's id"))
    except NotFoundError:
        raise NotFoundError(
            f"no note or rule has the id {note_id!r:.80}: `bethink memory review` lists those that await you"
        ) from None


def _touches(change: Change, name: str) -> bool:
    return change.file == name or (name == NOTES and bool(change.notes_added or change.notes_removed))


def _latest_standing(db: Transaction) -> Change:
    for change in history.latest_first(db):
        if change.action != "undo" and not (change.undone_by or change.imported_from) and not _is_empty(change):
            return change
    raise RefusedError("there is nothing to undo")


def _standing(db: Transaction, change_id: object) -> Change:
    change = history.by_id(db, change_id) if type(change_id) is int and 0 < change_id < 2**62 else None
    if change is None:
        raise NotFoundError(f"no change has the number {change_id!r:.80}: `bethink memory history` lists them")
    if change.undone_by:
        raise RefusedError(f"change {change.id} was already undone, by change {change.undone_by}")
    if change.imported_from and change.file != NOTES:  # It would let an entry or a vouch in past review.
        raise RefusedError(f"change {change.id} was made in {change.imported_from}, so it can only be undone there")
    if _is_empty(change):
        raise RefusedError(f"what change {change.id} did has been forgotten, so there is nothing to undo")
    return change


def _is_empty(change: Change) -> bool:
    return (
        change.file != vouching.TRUST
        and change.before == change.after
        and not (change.notes_added or change.notes_removed or change.rule_ids)
    )


def _require(undone: Change, is_untouched: bool) -> None:
    if not is_untouched:
        raise RefusedError(f"what change {undone.id} did has been changed again since: undo the later change first")


def _causes_of(db: Transaction, note: Note) -> tuple[str, ...]:
    if note.file and not note.session and (origin := imported.origins_of_notes(db, [note.id]).get(note.id)):
        return (f"imported from {origin}",)
    session = sessions.find(db, note.harness or "", note.session or "")
    return _causes(sessions.rises(db, session.id) if session else [], note.created_at.timestamp(), note.labels)


def _causes(rises: Iterable[sessions.StoredLabelChange], time: float, labels: Labels) -> tuple[str, ...]:
    barring = [rise for rise in rises if rise.time <= time + 1 and rise.labels.is_restricted]
    causes = tuple(dict.fromkeys(rise.cause for rise in barring))
    is_explained = strictest(rise.labels for rise in barring).untrusted or not labels.untrusted
    return causes if is_explained else (*causes, "what the session had read was not known")


def _written_file(db: Transaction, cover: Cover, written: Written) -> WrittenFile:
    session, labels = (
        sessions.by_ids(db, [written.session_id])[written.session_id],
        Labels() | cover.labels(written.taint),
    )
    causes = _causes(sessions.rises(db, session.id), written.time, labels)
    return WrittenFile(
        printable_path(written.path), iso_time(written.time), session.name, session.harness, labels, causes
    )
