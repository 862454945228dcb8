"""Updating, superseding and retiring notes: who may, and what is taken back when that turns out wrong."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from bethink.api.types.notes import Action, Change, Note
from bethink.core.errors import InvalidRequestError, NotFoundError, RefusedError
from bethink.core.taint import UNKNOWN
from bethink.core.trust import Sensitivity
from bethink.memory.notes_format import new_id
from bethink.store.catalog import set_setting, setting
from bethink.store.database import Transaction
from bethink.store.tables import client_notes, context, history, notes, passage_taints
from bethink.store.tables.memory_files import NOTES
from bethink.store.tables.vouches import Cover

if TYPE_CHECKING:
    from bethink.memory.actions import Author

_ID_OR_PREFIX = re.compile("[0-9a-f]{4,16}")
_REVIEWED = "last change reviewed"


def checked_prefix(given: object, what: str) -> str:
    if not isinstance(given, str) or not _ID_OR_PREFIX.fullmatch(prefix := given.strip().lower()):
        raise NotFoundError(f"no {what} has the id {given!r:.80}: give an id, or at least its first 4 characters")
    return prefix


def find_note(db: Transaction, given: object, clearance: Sensitivity = Sensitivity.SECRET) -> Note:
    """By its id, or the start of that. A note above the clearance does not even make a prefix ambiguous."""
    prefix = checked_prefix(given, "note")
    found = [note for note in notes.starting_with(db, prefix) if note.labels.sensitivity <= clearance]
    if not found:
        raise NotFoundError(f"no note has the id {prefix!r}: list the notes to see their ids")
    if found[1:]:
        raise InvalidRequestError(f"{len(found)} notes have ids that start with {prefix!r}: give more of the id")
    return found[0]


def update(db: Transaction, author: Author, given: object, text: str) -> Change:
    """The note keeps its id, and the labels of everyone who has had a hand in it."""
    old = _to_correct(db, author, given, "update")
    if text == old.text:
        raise RefusedError(f"note {old.id} already says just that: there is no need to update it")
    labels = old.labels | author.labels if author.session else old.labels
    writer: dict[str, Any] = {"session": author.session, "harness": author.harness, "epoch": author.epoch}
    new = replace(old, text=text, labels=labels, created_at=datetime.now(UTC), **writer)
    were = passage_taints.sources_of(db, [old.id]).get(old.id, frozenset([UNKNOWN] * old.labels.untrusted))
    passage_taints.save(db, {old.id: were | author.sources})
    client_notes.save(db, author.client, old.id)
    context.take_back(db, old.id)  # A session that was given the old words should be given the new.
    change = _store(db, author, "update", old, new)
    passage_taints.save(db, {sources_before(change): were})
    return change


def supersede(db: Transaction, author: Author, given: object, text: str, fields: dict[str, Any]) -> Change:
    """The new note is the last that the change adds. It takes the old one's place in whatever is left unsaid."""
    old = _to_correct(db, author, given, "supersede")
    names = ("project", "only_in", "type", "tags", "importance", "pinned")
    inherited = {} if old.labels.untrusted else {name: getattr(old, name) for name in names}
    if old.labels.sensitivity > author.labels.sensitivity:
        author = replace(author, labels=replace(author.labels, sensitivity=old.labels.sensitivity))
    new = author.append_note(db, text, **inherited | fields)
    return _store(db, author, "supersede", old, replace(old, status="superseded", superseded_by=new.id), new)


def retire(db: Transaction, author: Author, given: object) -> Change:
    old = _to_correct(db, author, given, "retire")
    return _store(db, author, "retire", old, replace(old, status="retired"))


def _to_correct(db: Transaction, author: Author, given: object, action: Action) -> Note:
    note = find_note(db, given, author.clearance)
    instead = "save what should change as a new note, or ask the owner to make the edit"
    if author.labels.untrusted and not note.labels.untrusted:
        raise RefusedError(f"this session {author.distrust}, so it cannot {action} a trusted note: {instead}")
    if author.labels.is_secret and not note.labels.is_secret:
        raise RefusedError(f"this session has read secret text, so it cannot {action} a note that is not: {instead}")
    if note.status != "current":
        later = notes.by_ids(db, [note.superseded_by or ""])
        named = [f"{action} note {each.id}" for each in later if each.labels.sensitivity <= author.clearance]
        raise RefusedError(f"note {note.id} is already {note.status}: {next(iter(named), 'save a new note')} instead")
    return note


def _store(db: Transaction, author: Author, action: Action, old: Note, *added: Note) -> Change:
    notes.replace(db, added[:1])
    change = history.record(db, Change(action, NOTES, (), (), (old,), added, author.session, author.harness))
    passage_taints.save(db, {made_with(change): author.sources})
    return change


def made_with(change: Change) -> str:
    """Where the sources are kept that the session had read by then."""
    return f"change {change.id}"


def sources_before(change: Change) -> str:
    return f"before change {change.id}"


def exposed(db: Transaction) -> Iterator[Change]:
    """The corrections of trusted notes by sessions that are now known to have been untrusted, the latest first."""
    cover = Cover(db)
    for change in history.corrections(db):
        if change.undone_by or not change.session or not change.notes_removed or not change.notes_added:
            continue
        read = passage_taints.sources_of(db, [made_with(change)]).get(made_with(change), frozenset())
        present = {note.id: note for note in notes.by_ids(db, [note.id for note in change.notes_added])}
        old, corrected, last = change.notes_removed[0], change.notes_added[0], present.get(change.notes_added[-1].id)
        # A log can also show, late, that the session was untrusted when it wrote the new words.
        is_late = change.action != "retire" and last and last.labels.untrusted and last.session == change.session
        is_untouched = old.id in present and present[old.id].version == corrected.version
        if not old.labels.untrusted and is_untouched and (is_late or any(map(cover.taints, read))):
            yield change


def take_back_exposed(db: Transaction) -> None:
    """Untrusted text never displaces trusted text. The new words stay, as an untrusted note of their own."""
    while change := next(exposed(db), None):
        (now,) = notes.by_ids(db, [(old := change.notes_removed[0]).id])
        apart = [replace(now, id=new_id())] if change.action == "update" else []
        for note in apart:
            known = passage_taints.sources_of(db, [old.id, sources_before(change)])
            were = known.get(sources_before(change), frozenset())
            passage_taints.save(db, {note.id: known.get(old.id, frozenset()), old.id: were})
        back = old if apart else replace(now, status="current", superseded_by=None)
        notes.replace(db, [back])
        notes.append(db, apart)
        history.record(db, Change("undo", NOTES, (), (), (now,), (back, *apart), undoes=change.id))


def unreviewed_updates(db: Transaction) -> dict[str, int]:
    """The untrusted notes that a session has reworded since the owner's last review, each with the change."""
    reviewed = int(setting(db, _REVIEWED) or 0)
    changes = (
        each for each in history.corrections(db) if each.action == "update" and each.session and each.id > reviewed
    )
    return {note.id: each.id for each in reversed([*changes]) for note in each.notes_added if note.labels.untrusted}


def mark_reviewed(db: Transaction, change: int) -> None:
    set_setting(db, _REVIEWED, str(change))


def require_reviewed(db: Transaction, note_id: str) -> None:
    """The owner approves the words that they read, which a session could otherwise swap in between."""
    if note_id in unreviewed_updates(db):
        raise RefusedError(f"a session has reworded note {note_id}: read it in `bethink memory review` first")
