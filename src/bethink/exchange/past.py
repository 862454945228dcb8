"""What the history says of each note, entry and vouch, which decides between two memories that disagree."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from bethink.api.types.notes import Change, Note
from bethink.core.projects import written_entry
from bethink.core.records import entry_id, passage_id
from bethink.memory.vouching import TRUST
from bethink.store.database import Transaction
from bethink.store.tables import exchange, imported


class Revision(NamedTuple):
    """A memory that has all of another's changes to a note, and more, has the greater one, whatever the clocks say."""

    time: float = 0.0
    changes: int = 0


def proposal_id(file: str, written: str) -> str:
    """The id of the note as which an imported entry awaits review. It is the same at every import."""
    return passage_id("imported entry", file, written)


def is_proposal(note: Note) -> bool:
    return bool(note.file) and note.id == proposal_id(note.file or "", written_entry(note.text, note.only_in))


def change_key(change: Change) -> str:
    """It is stored once it has been used, since forgetting rewrites changes."""
    versions = [note.version for note in (*change.notes_removed, *change.notes_added)]
    what = (change.action, change.file, change.before, change.after, versions, change.source, change.rule_ids)
    return passage_id(change.id, change.time.timestamp(), what)


def fix_change_keys(db: Transaction) -> None:
    known = exchange.change_keys(db)
    unkeyed = (each for each in exchange.changes_in_order(db) if each.id not in known)
    exchange.save_change_keys(db, {each.id: change_key(each) for each in unkeyed})


class Past:
    def __init__(self, db: Transaction) -> None:
        self.revisions: defaultdict[str, Revision] = defaultdict(Revision)  # by note
        self.proposals: set[str] = set()  # the ids of those that the owner has answered
        self.own_entries: set[str] = set()  # the ids of those that have ever stood in this memory
        self.own_vouches: set[str] = set()  # ever given or refused here
        self.withdrawn: set[str] = set()  # by the last word of any memory
        self._vouched_at: dict[str, float] = {}
        self._gives_vouch: dict[int | None, bool] = {}
        removed: set[str] = set()
        for change in exchange.changes_in_order(db):
            self._take_in(change)
            removed.update(note.id for note in change.notes_removed)
        self.elsewhere = imported.forgettings(db)
        # A note that was only discarded is among the forgotten ids too. Forgetting leaves none in the history.
        self.forgotten = (exchange.forgotten_ids(db) - removed) | self.elsewhere
        self.ever_removed = removed - self.forgotten

    def has_forgotten_entry(self, file: str, written: str) -> bool:
        return not self.forgotten.isdisjoint((entry_id(file, written), proposal_id(file, written)))

    def _take_in(self, change: Change) -> None:
        time, touched = change.time.timestamp(), (*change.notes_removed, *change.notes_added)
        self.proposals.update(note.id for note in touched if is_proposal(note))
        for note_id in {note.id for note in touched}:
            last = self.revisions[note_id]
            self.revisions[note_id] = Revision(max(last.time, time), last.changes + 1)
        if not change.imported_from:
            self.own_entries.update(entry_id(change.file, text) for text in (*change.added, *change.removed))
        if change.file == TRUST and change.source:
            self._take_in_vouch(change, change.source, time)

    def _take_in_vouch(self, change: Change, name: str, time: float) -> None:
        gives = not self._gives_vouch.get(change.undoes, True) if change.undoes else change.action == "vouch"
        self._gives_vouch[change.id] = gives
        if not change.imported_from:
            self.own_vouches.add(name)
        if time >= self._vouched_at.get(name, time):
            self._vouched_at[name] = time
            (self.withdrawn.discard if gives else self.withdrawn.add)(name)
