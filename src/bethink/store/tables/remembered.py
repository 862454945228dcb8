"""The notes that the owner asked for in a prompt. A hook and the session's log both report each, in either order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from bethink.api.types.notes import Note
from bethink.core.projects import is_catch_all
from bethink.core.records import passage_id, to_datetime
from bethink.core.remembering import remembered_id, to_remember
from bethink.core.trust import Labels
from bethink.core.typed_words import SCRIPTED
from bethink.store.database import Transaction
from bethink.store.tables import notes, passage_taints, passages, projects, purges, sessions


def save_once(db: Transaction, note: Note, sources: frozenset[str] = frozenset()) -> None:
    """Once only, so that it stays away however it was taken out."""
    mark = _mark(note.id)
    if not (passages.forgotten_among(db, [note.id, mark]) or passages.rows_by_id(db, [note.id])):
        passage_taints.save(db, {note.id: sources})
        key = projects.find(db, note.project or "").key
        notes.append(db, [replace(note, only_in=key if key and not is_catch_all(key) else None)])
        purges.retire(db, [mark])


def found_in_log(db: Transaction, turn_id: str, asked: Sequence[str], *, is_new: bool) -> None:
    """The log shows that the owner typed these words, so their notes take the labels of that turn."""
    for turn in passages.by_rows(db, list(passages.rows_by_id(db, [turn_id]).values())).values():
        if turn.role != "owner" or turn.labels.untrusted or SCRIPTED in turn.tags or not turn.session_id:
            return
        session = sessions.by_ids(db, [turn.session_id])[turn.session_id]
        for words in asked:
            note = Note(
                remembered_id(session.harness, session.name, words),
                words,
                Labels() | turn.labels,
                created_at=to_datetime(turn.created_at),
                session=session.name,
                harness=session.harness,
                epoch=turn.epoch,
                project=turn.project,
            )
            if is_new:
                save_once(db, note)
            _confirm(db, note)


def is_taken_back(db: Transaction, session_id: int, prompt: str) -> bool:
    """Whether a prompt asked for notes, and all have been taken out, superseded or retired since."""
    if not (asked := to_remember(prompt)):
        return False
    session = sessions.by_ids(db, [session_id])[session_id]
    ids = [remembered_id(session.harness, session.name, words) for words in asked]
    were_saved = passages.forgotten_among(db, list(map(_mark, ids)))
    return bool(were_saved) and all(note.status != "current" for note in notes.by_ids(db, ids))


def _mark(note_id: str) -> str:
    """Stands among the forgotten ids for a note that has been saved."""
    return passage_id("was remembered", note_id)


def _confirm(db: Transaction, typed: Note) -> None:
    for stored in notes.by_ids(db, [typed.id]):
        if stored.text.split() == typed.text.split():  # Words that were changed since are someone else's.
            passage_taints.save(db, {stored.id: frozenset()})
            if stored.labels != typed.labels:
                notes.replace(db, [replace(stored, labels=typed.labels)])
