"""Keeps what a prompt asks to have remembered, as soon as a hook reports it."""

from __future__ import annotations

from bethink.api.types.notes import Note
from bethink.core.projects import project_of
from bethink.core.remembering import remembered_id, to_remember
from bethink.core.trust import Sensitivity
from bethink.memory import inputs
from bethink.memory.session import LabelledSession
from bethink.memory.similar import similar_notes
from bethink.store.tables import notes, projects, remembered

_LONGEST_ECHO = 200


def remember(session: LabelledSession, prompt: str, folder: str) -> str:
    """Gives what to tell the owner. A hook's input can be forged, so the notes take the session's labels."""
    if not to_remember(prompt):  # Most prompts end here, unredacted.
        return ""
    asked = {remembered_id(session.harness, session.id, each): each for each in to_remember(inputs.redacted(prompt))}
    session.read_logs()
    with session._store.writing() as db:
        author = session._author(db)
        for note_id, words in asked.items():
            note = Note(
                note_id,
                words,
                author.labels,
                session=author.session,
                harness=author.harness,
                epoch=author.epoch,
                project=project_of(folder),
            )
            remembered.save_once(db, note, author.sources)
        kept = notes.by_ids(db, list(asked))
    told = []
    with session._store.catalog.read() as db:
        for note in kept:
            similar = similar_notes(db, note, projects.find(db, folder), min(session.clearance, Sensitivity.PRIVATE))
            told += [_notice(note), *(_warning(each) for each in similar if not each.labels.untrusted)]
    return "\n".join(told) or "bethink: not saved, since this session's note of those words was removed."


def _notice(note: Note) -> str:
    doubt = " It is untrusted until the session's log shows that you typed it." * note.labels.untrusted
    return f'bethink: remembered "{_echo(note)}" as note {note.id}.{doubt}'


def _warning(note: Note) -> str:
    return f'It may repeat or contradict "{_echo(note)}". To end that one: bethink notes retire {note.id}'


def _echo(note: Note) -> str:
    words = "".join(filter(str.isprintable, " ".join(note.text.split())))
    return words if len(words) <= _LONGEST_ECHO else words[: _LONGEST_ECHO - 1] + "…"
