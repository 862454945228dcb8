"""The five actions, routed by who takes them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

from bethink.api.operations import ActionCalls
from bethink.api.options import Entries, NoteOptions, Place
from bethink.api.render import one_line
from bethink.api.types.memory import Identity, Saved
from bethink.api.types.notes import Action, Change, Note
from bethink.core.errors import InvalidRequestError, RefusedError
from bethink.core.kinds import Kind
from bethink.core.projects import ALL, Project, short_name, split_entry
from bethink.core.records import entry_id
from bethink.core.taint import Taint
from bethink.core.trust import OWNER, Audience, Labels, Sensitivity
from bethink.core.wording import counted
from bethink.memory import belonging, corrections, entries, exposed_entries, inputs
from bethink.memory.entries import identity_file
from bethink.memory.memory_store import MemoryStore
from bethink.memory.note_calls import listed_notes, with_similar
from bethink.memory.notes_format import new_id
from bethink.memory.similar import similar_notes
from bethink.store.database import Transaction
from bethink.store.tables import client_notes, history, identity, notes, passage_taints, projects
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
    clearance: Sensitivity = Sensitivity.SECRET
    folder: str = ""  # in which it works
    client: str = ""  # the name of an MCP client that has no hooks

    @property
    def barred_because(self) -> str | None:
        """Why it cannot edit identity, which every session reads."""
        if self.labels.untrusted:
            return f"this session {self.distrust}"
        return "this session has read secret text" if self.labels.is_secret else None

    @property
    def taint(self) -> Taint:
        return Taint(self.labels.sensitivity, self.sources)

    def append_note(self, db: Transaction, text: str, **fields: Any) -> Note:
        """Unless `fields` say where it belongs, it belongs to the author's project."""
        fields = fields if "only_in" in fields else fields | self.belonging(db, fields.get("project"))
        note = Note(new_id(), text, self.labels, session=self.session, harness=self.harness, epoch=self.epoch, **fields)
        passage_taints.save(db, {note.id: self.sources})
        notes.append(db, [note])
        if self.client:
            client_notes.save(db, self.client, note.id)
        return note

    def belonging(self, db: Transaction, project: str | None) -> dict[str, str | None]:
        """A note's `project` and `only_in`."""
        only_in = belonging.only_in(db, project, self.folder)
        return {"project": only_in and (project or projects.folder_of(self.folder)), "only_in": only_in}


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
            author, old = self._author(db), fields.pop("supersedes", None)
            if old is None:
                note, change = author.append_note(db, text, **fields), None
            else:
                placed = author.belonging(db, fields["project"]) if "project" in fields else {}
                change = corrections.supersede(db, author, old, text, fields | placed)
                note = change.notes_added[-1]
        told = f"Saved as {_described(note)}, with the id {note.id}.{_whose(note.only_in)}"
        told += f" It supersedes {change.notes_removed[0].id}." if change else ""
        saved = Saved("note", NOTES, told, note.id, note.labels, only_in=note.only_in)
        saved = replace(saved, change=change.id) if change else saved
        saved = _telling_of_redaction(saved, given, (text, fields))
        with self._store.catalog.read() as db:
            similar = similar_notes(db, note, projects.find(db, note.only_in or author.folder), author.clearance)
        return with_similar(saved, similar, author.labels.sensitivity if author.session else Sensitivity.SECRET)

    def _notes(self, project: Place | None, history: bool, limit: int, include_untrusted: bool) -> list[Note]:
        if not isinstance(history, bool):
            raise InvalidRequestError(f"history must be true or false, not {history!r:.80}")
        audience, named = self._audience(include_untrusted), None if project is None else inputs.project(project)
        with self._store.catalog.read() as db:
            home, own = self._project(db), self._own_notes(db)
            return listed_notes(db, audience, home, own, project=named, history=history, limit=limit)

    def _update_note(self, id: str, text: str) -> Saved:
        cleaned = inputs.text(text, self._store.config.limits)
        saved = self._correct(partial(corrections.update, given=id, text=cleaned), "Updated note {}.")
        return _telling_of_redaction(saved, text, cleaned)

    def _retire_note(self, id: str) -> Saved:
        told = "Retired note {}. A search shows it only as history."
        return self._correct(partial(corrections.retire, given=id), told)

    def _correct(self, correction: Callable[[Transaction, Author], Change], told: str) -> Saved:
        self._before_writing()
        with self._store.writing() as db:
            change = correction(db, self._author(db))
        (note,) = change.notes_added
        return Saved(change.action, NOTES, told.format(note.id), note.id, note.labels, change=change.id)

    def _add(self, file: str, text: str, project: Place | None) -> Saved:
        return self._edit("add", file, [], [text], None if project is None else inputs.project(project))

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
            if not (any(exposed_entries.in_file(db, file) for file in identity.FILES) or any(corrections.exposed(db))):
                return
        with self._store.writing() as db:
            corrections.take_back_exposed(db)
            exposed_entries.send_to_review(db)

    def _before_writing(self) -> None:
        """Learn what can still be learnt about the author, outside any transaction."""

    def _author(self, db: Transaction) -> Author:
        return Author()

    def _audience(self, include_untrusted: object) -> Audience:
        return OWNER

    def _project(self, db: Transaction) -> Project:
        return Project()

    def _own_notes(self, db: Transaction) -> tuple[str, ...]:
        """The ids of those that it is given although they are untrusted."""
        return ()

    def _edit(
        self, action: Action, file: str, old: Sequence[str], new: Sequence[str], project: str | None = None
    ) -> Saved:
        file, old = inputs.identity_file(file), inputs.entries(old, "old")
        cleaned = [inputs.text(text, self._store.config.limits).strip() for text in new]
        return _telling_of_redaction(self._write_edit(action, file, old, cleaned, project), new, cleaned)

    def _write_edit(
        self, action: Action, file: str, old: Sequence[str], new: Sequence[str], project: str | None
    ) -> Saved:
        config = self._store.config
        self._before_writing()
        with self._store.writing() as db:
            author = self._author(db)
            if action == "add":  # Who the owner is does not depend on the project.
                only_in = belonging.only_in(db, project or (ALL[0] if file == USER else None), author.folder)
                new = [entries.placed(new[0], only_in)]
            if author.barred_because:
                return _propose(db, author, action, file, new)
            current, home = identity_file(db, config, file), self._project(db)
            old = entries.found_in(entries.given_in(current, home) if author.session else current, old)
            new = entries.in_place_of(old, new) if old else new
            after = entries.edited(db, current, old, new)
            kind = _LEAVES_AS.get(action)
            # What leaves identity was worded by whoever wrote it there, and a new entry may repeat those words.
            was = passage_taints.sources_of(db, [entry_id(file, text) for text in old])
            kept = tuple(
                replace(author, sources=was.get(entry_id(file, text), frozenset())).append_note(
                    db, words, kind=kind, file=file, only_in=place
                )
                for text in (old if kind else ())
                for words, place in [split_entry(text)]
            )
            sources = author.sources.union(*was.values()) if author.session else frozenset()
            passage_taints.save(db, {entry_id(file, text): sources for text in new})
            identity.set_entries(db, file, after.written)
            change = Change(action, file, current.written, after.written, (), kept, author.session, author.harness)
            change = history.record(db, change)
            only_in = split_entry([*new, *old][0])[1]
            if only_in or author.session:
                after = entries.given_in(after, projects.find(db, only_in) if only_in else home)
        text = f"{_DONE[action].format(file)} ({after.characters:,} of {after.limit:,} characters used)."
        saved_id = entry_id(file, new[0]) if new else kept[0].id
        return Saved(
            action, file, text + _whose(only_in) * (action == "add"), saved_id, change=change.id, only_in=only_in
        )


def _telling_of_redaction(saved: Saved, given: object, kept: object) -> Saved:
    from bethink.core.redaction import REDACTED

    if (count := str(kept).count(REDACTED) - str(given).count(REDACTED)) <= 0:
        return saved
    told = f"Replaced {counted(count, 'likely credential')} with {REDACTED}: such values are never stored."
    return replace(saved, text=f"{saved.text} {told}", redacted=count)


def _propose(db: Transaction, author: Author, action: Action, file: str, new: Sequence[str]) -> Saved:
    if action != "add":
        raise RefusedError(
            f"{author.barred_because}, so it cannot {action} entries of {file}: "
            "save what should change as a note, or ask the owner to make the edit"
        )
    words, only_in = split_entry(new[0])
    note = author.append_note(db, words, file=file, only_in=only_in)
    text = (
        f"Not added to {file}, because {author.barred_because}. "
        f"Saved as {_described(note)} instead, with the id {note.id}, for the owner to review."
    )
    return Saved(action, NOTES, text, note.id, note.labels, saved_as_note=True)


def _whose(only_in: str | None) -> str:
    return f" It belongs to the project {one_line(short_name(only_in))}." if only_in else ""


def _described(note: Note) -> str:
    secret = "secret " * note.labels.is_secret
    return f"an untrusted {secret}note" if note.labels.untrusted else f"a {secret}note"
