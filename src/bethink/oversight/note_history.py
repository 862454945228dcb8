"""The changes that one note has been through."""

from __future__ import annotations

from bethink.api.types.notes import Change
from bethink.memory import corrections, inputs
from bethink.store.database import Transaction
from bethink.store.tables import history, notes


def changes_to(db: Transaction, given: object) -> list[Change]:
    """The latest first, with those to the notes that it superseded."""
    ids = {corrections.find_note(db, inputs.name(given, "a note's id")).id}
    successors = {note.id: note.superseded_by for note in notes.after(db, 0) if note.superseded_by}
    while earlier := {old for old, new in successors.items() if new in ids} - ids:
        ids |= earlier
    changes = history.latest_first(db)
    return [each for each in changes if any(note.id in ids for note in (*each.notes_removed, *each.notes_added))]
