"""Keeps what a prompt asks to have remembered, as soon as a hook reports it."""

from __future__ import annotations

from bethink.api.types.notes import Note
from bethink.core.projects import project_of
from bethink.core.remembering import remembered_id, to_remember
from bethink.memory import inputs
from bethink.memory.session import LabelledSession
from bethink.store.tables import notes, remembered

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
    return "\n".join(map(_notice, kept)) or "bethink: not saved, since this session's note of those words was removed."


def _notice(note: Note) -> str:
    words = "".join(filter(str.isprintable, " ".join(note.text.split())))
    shown = words if len(words) <= _LONGEST_ECHO else words[: _LONGEST_ECHO - 1] + "…"
    doubt = " It is untrusted until the session's log shows that you typed it." * note.labels.untrusted
    return f'bethink: remembered "{shown}" as note {note.id}.{doubt}'
