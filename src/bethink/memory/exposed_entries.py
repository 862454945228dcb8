"""Entries that only a vouch had let into identity, once it covers them no more."""

from __future__ import annotations

from bethink.api.types.notes import Change, Note
from bethink.core.projects import split_entry
from bethink.core.records import entry_id
from bethink.core.trust import Labels
from bethink.memory.notes_format import new_id
from bethink.store.database import Transaction
from bethink.store.tables import history, identity, notes, passage_taints
from bethink.store.tables.vouches import Cover


def in_file(db: Transaction, file: str) -> dict[str, frozenset[str]]:
    """Their texts, with their sources."""
    texts, cover = {entry_id(file, text): text for text in identity.entries(db, file)}, Cover(db)
    sources = passage_taints.sources_of(db, list(texts))
    return {text: sources[each] for each, text in texts.items() if any(map(cover.taints, sources.get(each, ())))}


def send_to_review(db: Transaction, withdrawn: str | None = None) -> tuple[Note, ...]:
    """Each leaves identity, and becomes the note that it would have been."""
    proposed: list[Note] = []
    for file in identity.FILES:
        if exposed := in_file(db, file):
            before = tuple(identity.entries(db, file))
            after = tuple(text for text in before if text not in exposed)
            added = tuple(_as_note(db, file, text) for text in exposed)
            passage_taints.save(db, {note.id: its for note, its in zip(added, exposed.values(), strict=True)})
            identity.set_entries(db, file, after)
            notes.append(db, added)
            history.record(db, Change("withdraw", file, before, after, notes_added=added, source=withdrawn))
            proposed += added
    return tuple(proposed)


def _as_note(db: Transaction, file: str, text: str) -> Note:
    wrote = (each for each in history.latest_first(db) if each.file == file and each.session and text in each.added)
    session, harness = next(((each.session, each.harness) for each in wrote), (None, None))
    words, only_in = split_entry(text)
    return Note(new_id(), words, Labels(untrusted=True), file=file, session=session, harness=harness, only_in=only_in)
