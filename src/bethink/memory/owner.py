"""The owner's side of memory."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from bethink.api.operations import MemoryCalls
from bethink.api.rows import Calls, Operation
from bethink.api.types.memory import Proposal, Review, WrittenFile
from bethink.api.types.notes import Change, Note
from bethink.core.errors import InvalidRequestError, NotFoundError, RefusedError
from bethink.core.records import iso_time
from bethink.core.trust import Labels, Sensitivity, strictest
from bethink.ingest.path_labels import PathLabels
from bethink.ingest.registry import resolve
from bethink.memory import inputs
from bethink.memory.actions import Actions, edited, identity_file, within_limit
from bethink.memory.memory_store import MemoryStore
from bethink.memory.merging import merged_entries
from bethink.store.database import Transaction
from bethink.store.tables import history, identity, notes, purges, sessions, written_files
from bethink.store.tables.memory_files import NAMES, NOTES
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

    def _review(self) -> Review:
        with self._store.catalog.read() as db:
            path_labels = PathLabels.load(db, self._store.catalog.machine)
            files = [
                each for path, each in path_labels.written.items() if path_labels.holders(path) and os.path.exists(path)
            ]
            proposals = (Proposal(note, _causes_of(db, note)) for note in notes.awaiting_review(db))
            return Review(tuple(proposals), tuple(_written_file(db, each) for each in files))

    def _promote(self, id: str, file: str | None, text: str | None) -> Change:
        config = self._store.config
        with self._store.writing() as db:
            note = _note(db, id)
            current = identity_file(db, config, inputs.identity_file(file or note.file or "memory"))
            entry = (note.text if text is None else inputs.text(text, config.limits)).strip()
            after = current if entry in current.entries else edited(current, [], [entry])
            return _apply(db, Change("promote", current.name, current.entries, after.entries, (note,)))

    def _discard(self, id: str) -> Change:
        with self._store.writing() as db:
            return _apply(db, Change("discard", NOTES, notes_removed=(_note(db, id),)))

    def _approve(self, path: StrPath) -> WrittenFile:
        machine, path = self._store.catalog.machine, resolve(path)
        with self._store.writing() as db:
            written = written_files.every(db, machine)
            if path not in written:
                raise NotFoundError(
                    f"{printable_path(path)} awaits no approval: `bethink memory review` lists what does"
                )
            digest = written[path].content_hash
            freed = [
                each.path for each in written.values() if each.path == path or (digest and each.content_hash == digest)
            ]
            for each in freed:
                written_files.delete(db, machine, each)
            path_labels = PathLabels.load(db, machine)
            for each in freed:
                path_labels.relabel(db, each)
            return _written_file(db, written[path])

    def _history(self, file: str | None, limit: int) -> list[Change]:
        if type(limit) is not int or limit < 1:
            raise InvalidRequestError(f"limit must be a whole number of at least 1, not {limit!r:.80}")
        name = file and f"{file}".removesuffix(".md") + ".md"
        if name and name not in NAMES:
            raise InvalidRequestError(f'the file must be "memory", "user" or "notes", not {file!r:.80}')
        with self._store.catalog.read() as db:
            changes = (change for change in history.latest_first(db) if not name or _touches(change, name))
            return list(islice(changes, min(limit, 2**31)))

    def _undo(self, change: int | None) -> Change:
        with self._store.writing() as db:
            undone = _latest_standing(db) if change is None else _standing(db, change)
            before, after = undone.after, undone.before
            if undone.file != NOTES:
                current = identity_file(db, self._store.config, undone.file)
                before, after = current.entries, undone.before
                if before != undone.after:
                    _require(undone, set(undone.added) <= set(before))
                    after = within_limit(current, merged_entries(before, after, undone.after.__contains__)).entries
            present = notes.by_ids(db, [note.id for note in (*undone.notes_added, *undone.notes_removed)])
            _require(undone, {(n.id, n.text) for n in present} <= {(n.id, n.text) for n in undone.notes_added})
            return _apply(
                db, Change("undo", undone.file, before, after, tuple(present), undone.notes_removed, undoes=undone.id)
            )


def _apply(db: Transaction, change: Change) -> Change:
    if change.before != change.after:
        identity.set_entries(db, change.file, change.after)
    removed, added = ({note.id for note in each} for each in (change.notes_removed, change.notes_added))
    notes.delete(db, list(removed - added))
    purges.retire(db, list(removed - added))
    purges.reinstate(db, list(added))
    notes.replace(db, [note for note in change.notes_added if note.id in removed])
    notes.append(db, [note for note in change.notes_added if note.id not in removed])
    return history.record(db, change)


def _note(db: Transaction, note_id: object) -> Note:
    if found := notes.by_ids(db, [inputs.name(note_id, "a note's id")]):
        return found[0]
    raise NotFoundError(f"no note has the id {note_id!r:.80}: `bethink memory review` lists those that await you")


def _touches(change: Change, name: str) -> bool:
    return change.file == name or (name == NOTES and bool(change.notes_added or change.notes_removed))


def _latest_standing(db: Transaction) -> Change:
    for change in history.latest_first(db):
        if change.action != "undo" and not change.undone_by and not _is_empty(change):
            return change
    raise RefusedError("there is nothing to undo")


def _standing(db: Transaction, change_id: object) -> Change:
    change = history.by_id(db, change_id) if type(change_id) is int and 0 < change_id < 2**62 else None
    if change is None:
        raise NotFoundError(f"no change has the number {change_id!r:.80}: `bethink memory history` lists them")
    if change.undone_by:
        raise RefusedError(f"change {change.id} was already undone, by change {change.undone_by}")
    if _is_empty(change):
        raise RefusedError(f"what change {change.id} did has been forgotten, so there is nothing to undo")
    return change


def _is_empty(change: Change) -> bool:
    return change.before == change.after and not (change.notes_added or change.notes_removed)


def _require(undone: Change, is_untouched: bool) -> None:
    if not is_untouched:
        raise RefusedError(f"what change {undone.id} did has been changed again since: undo the later change first")


def _causes_of(db: Transaction, note: Note) -> tuple[str, ...]:
    session = sessions.find(db, note.harness or "", note.session or "")
    return _causes(sessions.rises(db, session.id) if session else [], note.created_at.timestamp(), note.labels)


def _causes(rises: Iterable[sessions.StoredLabelChange], time: float, labels: Labels) -> tuple[str, ...]:
    barring = [
        rise
        for rise in rises
        if rise.time <= time + 1 and (rise.labels.untrusted or rise.labels.sensitivity is Sensitivity.SECRET)
    ]
    causes = tuple(dict.fromkeys(rise.cause for rise in barring))
    is_explained = strictest(rise.labels for rise in barring).untrusted or not labels.untrusted
    return causes if is_explained else (*causes, "what the session had read was not known")


def _written_file(db: Transaction, written: Written) -> WrittenFile:
    session = sessions.by_ids(db, [written.session_id])[written.session_id]
    causes = _causes(sessions.rises(db, session.id), written.time, written.labels)
    path, time = printable_path(written.path), iso_time(written.time)
    return WrittenFile(path, time, session.name, session.harness, written.labels, causes)
