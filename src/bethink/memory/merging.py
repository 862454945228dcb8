"""Takes the owner's edits back into the catalog. An editor can only remove what it had loaded."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from bethink.api.types.notes import Change, Note
from bethink.core.records import entry_id
from bethink.core.redaction import redact
from bethink.core.taint import BY_HEADER, UNKNOWN
from bethink.core.trust import strictest
from bethink.memory import identity_format, markup, notes_format
from bethink.memory.notes_format import Block
from bethink.memory.rendered_notes import RenderedNotes
from bethink.store.database import Transaction
from bethink.store.tables import history, identity, memory_files, notes, passage_taints, passages
from bethink.store.tables.memory_files import NOTES


def merged_entries(current: Sequence[str], edited: Sequence[str], was_seen: Callable[[str], bool]) -> list[str]:
    """`edited`, with what was added to `current` and without what was removed from it since the editor's view."""
    present, kept = set(current), set(edited)
    merged = [entry for entry in edited if entry in present or not was_seen(entry)]
    return merged + [entry for entry in current if entry not in kept and not was_seen(entry)]


def merge_identity(db: Transaction, name: str, text: str) -> None:
    current = identity.entries(db, name)
    revision, written = identity_format.parse(name, text)
    merged = edited = list(dict.fromkeys(entry if entry in current else redact(entry) for entry in written))
    if revision is not None:  # A file that was written from scratch is meant to replace everything.
        view = identity.view(db, name, revision)
        seen = set(view.saved if _goes_on_from_last_save(name, view, current, edited) else view.loaded)
        merged = merged_entries(current, edited, lambda entry: entry_id(name, entry) in seen)
        if revision <= memory_files.revision(db, name):
            identity.remember_view(db, name, revision, view._replace(saved=[entry_id(name, each) for each in edited]))
    if merged != current or merged != written:  # A new revision tells whoever loads the result from older buffers.
        identity.set_entries(db, name, merged)
    if merged != current:
        history.record(db, Change("edit", name, tuple(current), tuple(merged)))


def _goes_on_from_last_save(name: str, view: identity.View, current: Sequence[str], edited: Sequence[str]) -> bool:
    """Whether the editor that saved last saves again, and not another that loaded the same. In doubt, entries stay."""
    ids = [entry_id(name, entry) for entry in edited]
    added = set(view.saved) - set(view.loaded)
    if ids == view.loaded or not added.isdisjoint(ids):
        return True
    if not added:
        return not set(view.loaded) - set(view.saved) <= set(ids)
    begun = tuple(entry for entry in current if entry_id(name, entry) in added)  # An editor may save as one types.
    return any(entry.startswith(begun) for entry in edited if entry not in current)


def merge_notes(db: Transaction, text: str, rendered: RenderedNotes) -> None:
    revision, text = markup.without_stamp(NOTES, text)
    parts = notes_format.split(text)
    id_of = rendered.ids(db, set(parts)).copy()
    ids, untouched, blocks = list(id_of.values()), set[str](), list[Block]()
    for part in parts:
        if note_id := id_of.pop(part, None):
            untouched.add(note_id)
        else:
            blocks += notes_format.parse(part)[1]
    stored = {note.id: note for note in notes.by_ids(db, list(id_of.values()))}
    matched, strangers = _match(db, blocks, stored)
    # A file shows what its editor had loaded: everything up to the last note that it names.
    named = untouched | {block.id for block in blocks}
    loaded = ids[: next((place for place in range(len(ids), 0, -1) if ids[place - 1] in named), 0)]
    touched = (each for each in loaded if each not in untouched)
    gone = [stored[each] for each in touched if each not in matched or not matched[each].text.strip()]
    is_current = revision == memory_files.revision(db, NOTES)
    # An editor that had the file open before an update still holds the old words, which are no edit of the owner's.
    outdated = set() if is_current else {(note.id, note.text) for note in history.rewritten_notes(db)}
    edits = (
        _edited(stored[each], block, is_current)
        for each, block in matched.items()
        if block.text.strip() and (each, block.text) not in outdated
    )
    edited = [_with_labels_of(gone, note) for note in edits if note != stored[note.id]]
    new = [_with_labels_of(gone, note) for note in _new_notes(db, strangers)]
    if gone or edited or new:
        _carry_sources(db, stored, gone, [*edited, *new], is_current)
        notes.delete(db, [note.id for note in gone])
        notes.replace(db, edited)
        notes.append(db, new)
        removed = (*gone, *(stored[note.id] for note in edited))
        history.record(db, Change("edit", NOTES, notes_removed=removed, notes_added=(*edited, *new)))


def _carry_sources(
    db: Transaction, stored: dict[str, Note], gone: list[Note], written: list[Note], is_current: bool
) -> None:
    """The owner's change to `untrusted` in a header has the last word. Text that moves takes its sources along."""
    known = passage_taints.sources_of(db, [note.id for note in (*gone, *written)])
    for note in written:
        sources, old = known.get(note.id, frozenset()), stored.get(note.id)
        if old and is_current and old.labels.untrusted != note.labels.untrusted:
            sources = sources | {BY_HEADER} if note.labels.untrusted else frozenset()
        elif not old and note.labels.untrusted:
            sources = sources or frozenset([BY_HEADER])
        absorbed = (
            known.get(other.id, frozenset([UNKNOWN] * other.labels.untrusted))
            for other in gone
            if other.text in note.text
        )
        passage_taints.save(db, {note.id: sources.union(*absorbed)})


def _match(db: Transaction, blocks: list[Block], stored: dict[str, Note]) -> tuple[dict[str, Block], list[Block]]:
    """The blocks that are stored notes, known by their id or else by their text, and the other blocks."""
    retired = passages.forgotten_among(db, [block.id for block in blocks if block.id and block.id not in stored])
    matched: dict[str, Block] = {}
    others = []
    for block in blocks:
        if block.id in stored and block.id not in matched:
            matched[block.id] = block
        elif block.id not in retired and block.text.strip():
            others.append(block)
    by_text = {note.text: note.id for note in reversed(stored.values()) if note.id not in matched}
    strangers = []
    for block in others:
        same = by_text.pop(block.quotation, None) or by_text.pop(redact(block.text), None)
        if same is None:
            strangers.append(block)
        else:
            matched[same] = block
    return matched, strangers


def _edited(old: Note, block: Block, is_current: bool) -> Note:
    if block.text == old.text and block.header == notes_format.header(old):
        return old
    note = replace(old, text=old.text if block.text == old.text else redact(block.text), **block.fields())
    if note.created_at == old.created_at.replace(second=0, microsecond=0):
        note = replace(note, created_at=old.created_at)
    # A header that is out of date, or that is not this note's own, says nothing of what the owner wants now.
    if is_current and block.id == old.id:
        return note
    standing = old if old.status != "current" or note.status == "superseded" else note
    return replace(note, labels=note.labels | old.labels, status=standing.status, superseded_by=standing.superseded_by)


def _new_notes(db: Transaction, blocks: list[Block]) -> list[Note]:
    """A note keeps the id in its header if that is free, as it is when the editor takes a deletion back."""
    taken = set(passages.rows_by_id(db, [block.id for block in blocks if block.id]))
    new = []
    for block in blocks:
        note_id = block.id if block.id and block.id not in taken else notes_format.new_id()
        taken.add(note_id)
        new.append(Note(note_id, redact(block.text), **block.fields()))
    return new


def _with_labels_of(gone: list[Note], note: Note) -> Note:
    """Two notes that were run together have the stricter labels."""
    absorbed = (other.labels for other in gone if other.labels | note.labels != note.labels and other.text in note.text)
    return replace(note, labels=strictest(absorbed, note.labels))
