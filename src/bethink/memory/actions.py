"""The five actions, routed by who takes them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

from bethink.api.operations import ActionCalls
from bethink.api.options import Entries, NoteOptions
from bethink.api.types.memory import Identity, IdentityFile, Saved
from bethink.api.types.notes import Action, Change, Note
from bethink.config import Config
from bethink.core.errors import InvalidRequestError, RefusedError
from bethink.core.kinds import Kind
from bethink.core.records import entry_id
from bethink.core.taint import Taint
from bethink.core.trust import Labels, Sensitivity
from bethink.core.wording import counted
from bethink.memory import exposed_entries, inputs
from bethink.memory.memory_store import MemoryStore
from bethink.memory.notes_format import new_id
from bethink.store.database import Transaction
from bethink.store.tables import history, identity, notes, passage_taints
from bethink.store.tables.memory_files import MEMORY, NOTES, USER

_LEAVES_AS: dict[Action, Kind] = {"remove": "dropped", "consolidate": "moved"}
_DONE = {
    "add": "Added to {}",
    "replace": "Replaced in {}",
    "remove": "Removed from {}, and kept in notes.md",
    "consolidate": "Consolidated {}; the old entries are kept in notes.md",
}


@dataclass(frozen=True)
class Author:
    """Who writes, as things stand within one transaction. The default is the owner."""

    labels: Labels = Labels()
    session: str | None = None
    harness: str | None = None
    epoch: int | None = None
    distrust: str = "has read untrusted content"  # why it is untrusted, if it is
    sources: frozenset[str] = frozenset()  # what it has read, even if the owner vouches for that

    @property
    def barred_because(self) -> str | None:
        """Why it cannot edit identity, which every session reads."""
        if self.labels.untrusted:
            return f"this session {self.distrust}"
        return "this session has read secret text" if self.labels.sensitivity is Sensitivity.SECRET else None

    @property
    def taint(self) -> Taint:
        return Taint(self.labels.sensitivity, self.sources)

    def append_note(self, db: Transaction, text: str, **fields: Any) -> Note:
        note = Note(new_id(), text, self.labels, session=self.session, harness=self.harness, epoch=self.epoch, **fields)
        passage_taints.save(db, {note.id: self.sources})
        notes.append(db, [note])
        return note


class Actions(ActionCalls):
    def __init__(self, store: MemoryStore) -> None:
        self._store = store

    def _identity(self) -> Identity:
        self._review_exposed_entries()
        with self._store.reading() as db:
            return Identity(*(identity_file(db, self._store.config, name) for name in (MEMORY, USER)))

    def _note(self, text: str, **options: Unpack[NoteOptions]) -> Saved:
        given = (text, options)
        text, fields = inputs.text(text, self._store.config.limits), inputs.note_fields(options)
        self._before_writing()
        with self._store.writing() as db:
            note = self._author(db).append_note(db, text, **fields)
        saved = Saved("note", NOTES, f"Saved as {_described(note)}, with the id {note.id}.", note.id, note.labels)
        return _telling_of_redaction(saved, given, (text, fields))

    def _add(self, file: str, text: str) -> Saved:
        return self._edit("add", file, [], [text])

    def _replace(self, file: str, old: str, new: str) -> Saved:
        return self._edit("replace", file, [old], [new])

    def _remove(self, file: str, old: str) -> Saved:
        return self._edit("remove", file, [old], [])

    def _consolidate(self, file: str, old: Entries, new: Entries) -> Saved:
        if not (named := inputs.entries(old, "old")):
            raise InvalidRequestError("name at least one old entry to consolidate; to add an entry, use add")
        return self._edit("consolidate", file, named, inputs.entries(new, "new"))

    def _review_exposed_entries(self) -> None:
        """A log can show, late, that an entry's session had also read what nobody vouches for."""
        with self._store.catalog.read() as db:
            if not any(exposed_entries.in_file(db, file) for file in identity.FILES):
                return
        with self._store.writing() as db:
            exposed_entries.send_to_review(db)

    def _before_writing(self) -> None:
        """Learn what can still be learnt about the author, outside any transaction."""

    def _author(self, db: Transaction) -> Author:
        return Author()

    def _edit(self, action: Action, file: str, old: Sequence[str], new: Sequence[str]) -> Saved:
        file, old = inputs.identity_file(file), inputs.entries(old, "old")
        cleaned = [inputs.text(text, self._store.config.limits).strip() for text in new]
        return _telling_of_redaction(self._write_edit(action, file, old, cleaned), new, cleaned)

    def _write_edit(self, action: Action, file: str, old: Sequence[str], new: Sequence[str]) -> Saved:
        config = self._store.config
        self._before_writing()
        with self._store.writing() as db:
            author = self._author(db)
            if author.barred_because:
                return _propose(db, author, action, file, new)
            current = identity_file(db, config, file)
            old = _found_in(current, old)
            after = edited(current, old, new)
            kind = _LEAVES_AS.get(action)
            # What leaves identity was worded by whoever wrote it there, and a new entry may repeat those words.
            was = passage_taints.sources_of(db, [entry_id(file, text) for text in old])
            kept = tuple(
                replace(author, sources=was.get(entry_id(file, text), frozenset())).append_note(
                    db, text, kind=kind, file=file
                )
                for text in (old if kind else ())
            )
            sources = author.sources.union(*was.values()) if author.session else frozenset()
            passage_taints.save(db, {entry_id(file, text): sources for text in new})
            identity.set_entries(db, file, after.entries)
            change = Change(action, file, current.entries, after.entries, (), kept, author.session, author.harness)
            change = history.record(db, change)
        text = f"{_DONE[action].format(file)} ({after.characters:,} of {after.limit:,} characters used)."
        return Saved(action, file, text, entry_id(file, new[0]) if new else kept[0].id, change=change.id)


def _telling_of_redaction(saved: Saved, given: object, kept: object) -> Saved:
    from bethink.core.redaction import REDACTED

    if (count := str(kept).count(REDACTED) - str(given).count(REDACTED)) <= 0:
        return saved
    told = f"Replaced {counted(count, 'likely credential')} with {REDACTED}: such values are never stored."
    return replace(saved, text=f"{saved.text} {told}", redacted=count)


def identity_file(db: Transaction, config: Config, name: str) -> IdentityFile:
    limit = config.memory.memory_characters if name == MEMORY else config.memory.user_characters
    return IdentityFile(name, tuple(identity.entries(db, name)), limit)


def edited(current: IdentityFile, old: Sequence[str], new: Sequence[str]) -> IdentityFile:
    """The file with new entries where the first of the old ones stood."""
    entries = [entry for entry in current.entries if entry not in old]
    for index, entry in enumerate(new):
        if entry in entries or (list(old) == list(new)):
            raise RefusedError(
                f"{current.name} already has the entry {_quoted(entry)}: there is no need to save it again"
            )
        if entry in new[:index]:
            raise RefusedError(f"the new entry {_quoted(entry)} is given twice: give it once")
    place = min(map(current.entries.index, old), default=len(entries))
    entries[place:place] = new
    return within_limit(current, entries)


def within_limit(current: IdentityFile, entries: Sequence[str]) -> IdentityFile:
    after = IdentityFile(current.name, tuple(entries), current.limit)
    if after.characters > after.limit and after.characters >= current.characters:
        raise RefusedError(
            f"{after.name} would hold {after.characters:,} characters, over its limit of {after.limit:,}: "
            "consolidate or remove entries first, shorten the text, or save it as a note"
        )
    return after


def _found_in(current: IdentityFile, named: Sequence[str]) -> list[str]:
    """An entry may be named as it is stored, as it was given, or as an agent is shown it."""
    from bethink.api.render import listed

    as_shown = {listed(entry): entry for entry in current.entries}
    found = []
    for text in named:
        entry = text if text in current.entries else as_shown.get(text) or inputs.redacted(text)
        if entry not in current.entries:
            raise RefusedError(
                f"{current.name} has no entry {_quoted(text)}; it may have changed since you saw it: "
                "show the current entries, and name one by its full text"
            )
        if entry in found:
            raise RefusedError(f"the entry {_quoted(text)} is named twice: name each old entry once")
        found.append(entry)
    return found


def _propose(db: Transaction, author: Author, action: Action, file: str, new: Sequence[str]) -> Saved:
    if action != "add":
        raise RefusedError(
            f"{author.barred_because}, so it cannot {action} entries of {file}: "
            "save what should change as a note, or ask the owner to make the edit"
        )
    note = author.append_note(db, new[0], file=file)
    text = (
        f"Not added to {file}, because {author.barred_because}. "
        f"Saved as {_described(note)} instead, with the id {note.id}, for the owner to review."
    )
    return Saved(action, NOTES, text, note.id, note.labels, saved_as_note=True)


def _described(note: Note) -> str:
    secret = "secret " * (note.labels.sensitivity is Sensitivity.SECRET)
    return f"an untrusted {secret}note" if note.labels.untrusted else f"a {secret}note"


def _quoted(entry: str) -> str:
    shown = inputs.redacted(entry[:2000])
    return repr(shown if len(shown) <= 60 else shown[:59] + "…")
