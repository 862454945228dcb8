"""The passages that make up notes.md: notes, and the entries that were moved or dropped from identity."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from datetime import UTC, datetime

from bethink.api.types.notes import Note
from bethink.core.kinds import KINDS
from bethink.core.projects import Project
from bethink.core.records import Passage
from bethink.core.taint import BY_HEADER, NOTE, Taint
from bethink.core.trust import UNLABELLED, Labels, Sensitivity
from bethink.store.database import Row, Transaction, placeholders
from bethink.store.tables import memory_files, passage_taints, passages, sessions
from bethink.store.tables.vouches import Cover

NOTE_KINDS = tuple(kind for kind, traits in KINDS.items() if traits.file == "notes.md")

_ARE_NOTES = f"thread IS NULL AND kind IN {NOTE_KINDS}"
_HAS_SOURCES = "EXISTS (SELECT 1 FROM passage_taints t WHERE t.public_id = p.public_id)"


def append(db: Transaction, notes: Sequence[Note]) -> None:
    """Where sources have been saved for a note, they decide whether it is untrusted."""
    if notes:
        notes = _judged(db, notes)
        positions = memory_files.new_note_positions(db, len(notes))
        passages.insert(db, [_passage(db, note, place) for note, place in zip(notes, positions, strict=True)])


def replace(db: Transaction, notes: Sequence[Note]) -> None:
    """Each keeps its id and its place."""
    sql = "SELECT public_id, position FROM passages WHERE public_id IN (*?)"
    position_of: dict[str, int] = dict(db.run_in(sql, [note.id for note in notes]))
    delete(db, list(position_of))
    passages.insert(db, [_passage(db, note, position_of[note.id]) for note in _judged(db, notes)])


def delete(db: Transaction, ids: Sequence[str]) -> None:
    if ids:
        passages.delete(db, list(passages.rows_by_id(db, ids).values()))
        memory_files.revise(db, memory_files.NOTES)


def by_ids(db: Transaction, ids: Sequence[str]) -> list[Note]:
    return _notes(db, list(passages.rows_by_id(db, ids).values()))


def for_rendering(db: Transaction, rows: Sequence[int] | None) -> list[Row]:
    """All that notes.md says of some notes, or of all. For speed, no checksum is looked at."""
    sql = (
        "SELECT p.id, position, public_id, body, created_at, kind, ref, p.class, p.untrusted, s.name, s.harness, type, "
        "project, tags, importance, pinned, only_in, status, superseded_by FROM passages p "
        "LEFT JOIN texts ON hash = text_hash LEFT JOIN sessions s ON s.id = session_id WHERE "
    )
    if rows is None:
        return db.run(sql + _ARE_NOTES)
    return db.run_in(f"{sql} kind IN {NOTE_KINDS} AND p.id IN (*?)", rows)


def after(db: Transaction, position: int) -> list[Note]:
    """In the order of the file. Every note is after position 0."""
    return _selected(db, "position > ?", position)


def awaiting_review(db: Transaction) -> list[Note]:
    """The adds that became notes."""
    return _selected(db, "kind = 'note' AND status = 'current' AND ref IS NOT NULL")


def to_review(db: Transaction) -> list[Note]:
    """Those, and the notes that clean sessions are not given."""
    return awaiting_review(db) + _selected(db, "kind = 'note' AND status = 'current' AND ref IS NULL AND untrusted = 1")


def with_sources(db: Transaction) -> list[str]:
    """The ids of the notes that are untrusted, or would be if nothing were vouched for."""
    sql = f"SELECT public_id FROM passages p WHERE {_ARE_NOTES} AND (untrusted = 1 OR {_HAS_SOURCES})"
    return [note_id for (note_id,) in db.run(sql)]


def starting_with(db: Transaction, prefix: str) -> list[Note]:
    """Ids are hexadecimal, and of one length."""
    return _selected(db, "public_id BETWEEN ? AND ?", prefix.ljust(16, "0"), prefix.ljust(16, "f"))


def no_longer_current(db: Transaction) -> list[Note]:
    return _notes(db, [row for (row,) in db.run("SELECT id FROM passages WHERE status <> 'current'")])


def latest_texts(db: Transaction, project: Project, clearance: Sensitivity, limit: int) -> dict[str, str]:
    """Of current notes, by their ids. With a project, of those that are given in it."""
    given = f"AND (only_in IS NULL OR only_in IN ({placeholders(len(project.names))}))" if project else ""
    sql = (
        "SELECT public_id, body FROM passages JOIN texts ON hash = text_hash WHERE thread IS NULL "
        f"AND kind = 'note' AND status = 'current' AND class <= ? {given} ORDER BY position DESC LIMIT ?"
    )
    return dict(db.run(sql, (int(clearance), *project.names, limit)))


def former_entries(db: Transaction) -> list[Note]:
    """Those that were moved or dropped from identity."""
    return _selected(db, "kind <> 'note'")


def of_session(db: Transaction, session_id: int) -> list[Note]:
    return _selected(db, "kind = 'note' AND session_id = ?", session_id)


def strictest_labels(db: Transaction) -> Labels:
    """As they would be if nothing were vouched for."""
    untrusted = f"CASE WHEN untrusted = 1 OR {_HAS_SOURCES} THEN 1 ELSE 0 END"
    ((sensitivity, untrusted),) = db.run(f"SELECT max(class), max({untrusted}) FROM passages p WHERE {_ARE_NOTES}")
    return UNLABELLED if sensitivity is None else passages.labels_from(sensitivity, untrusted)


def _judged(db: Transaction, notes: Sequence[Note]) -> list[Note]:
    stored, cover = passage_taints.sources_of(db, [note.id for note in notes]), Cover(db)
    sources = {}
    for note in notes:
        its = stored.get(note.id) or frozenset([BY_HEADER])
        sources[note.id] = its if note.labels.untrusted else its - {BY_HEADER}
    passage_taints.save(db, {note_id: its for note_id, its in sources.items() if its != stored.get(note_id, set())})
    return [
        dataclasses.replace(note, labels=cover.labels(Taint(note.labels.sensitivity, sources[note.id]), NOTE + note.id))
        for note in notes
    ]


def _selected(db: Transaction, condition: str, *parameters: object) -> list[Note]:
    rows = db.run(f"SELECT id FROM passages WHERE {_ARE_NOTES} AND {condition}", parameters)
    return _notes(db, [row for (row,) in rows])


def _notes(db: Transaction, rows: Sequence[int]) -> list[Note]:
    found = [each for each in passages.by_rows(db, rows).values() if each.kind in NOTE_KINDS]
    found.sort(key=lambda each: each.position)
    authors = sessions.by_ids(db, list({each.session_id for each in found if each.session_id}))
    return [_note(each, authors.get(each.session_id or 0)) for each in found]


_SHARED = (
    *("id", "text", "labels", "kind", "epoch", "type", "tags", "importance", "pinned", "project"),
    *("only_in", "status", "superseded_by"),
)


def _note(passage: Passage, author: sessions.SessionRow | None) -> Note:
    return Note(
        created_at=datetime.fromtimestamp(passage.created_at, UTC),
        file=passage.ref,
        session=author.name if author else None,
        harness=author.harness if author else None,
        **{name: getattr(passage, name) for name in _SHARED},
    )


def _passage(db: Transaction, note: Note, position: int) -> Passage:
    return Passage(
        created_at=note.created_at.timestamp(),
        position=position,
        aliases="\n".join(note.tags),
        ref=note.file,
        session_id=sessions.find_or_create(db, note.harness or "plain", note.session).id if note.session else None,
        **{name: getattr(note, name) for name in _SHARED},
    )
