"""Every change to identity, and every change to notes.md but a plain append."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from bethink.api.types.notes import Change, Note
from bethink.core.records import iso_time
from bethink.core.trust import Labels, Sensitivity
from bethink.store.catalog import new_ids
from bethink.store.database import Transaction
from bethink.store.tables import passages

_PAGE = 200
_NO_ENTRIES = '"before": [], "after": []'
_TEXT_OF_A_NOTE = re.compile(r'"text": "([^"\\]*(?:\\.[^"\\]*)*)')

# The stored form, which must not follow the public JSON. A key that is added needs a default for the rows without it.
_OF_A_CHANGE = ("id", "action", "file", "session", "harness", "undoes", "undone_by")
_ENTRIES = ("before", "after")
_NOTES = ("notes_removed", "notes_added")
_OF_A_NOTE = ("id", "text", "kind", "file", "session", "harness", "epoch", "type", "importance", "pinned", "project")
_ADDED_IN_FORMAT_2 = ("only_in", "status", "superseded_by")


def record(db: Transaction, change: Change) -> Change:
    change = replace(change, id=new_ids(db, "history")[0])
    db.run("INSERT INTO history VALUES (?, NULL, ?)", (change.id, _packed(change)))
    if any(old.version != new.version for old, new in _versions(change)):
        db.run("INSERT INTO corrections VALUES (?)", (change.id,))
    if change.undoes:
        db.run("UPDATE history SET undone_by = ? WHERE id = ?", (change.id, change.undoes))
    return change


def rewrite(db: Transaction, change: Change) -> None:
    db.run("UPDATE history SET change = ? WHERE id = ?", (_packed(change), change.id))


def by_id(db: Transaction, change_id: int) -> Change | None:
    rows = db.run("SELECT undone_by, change FROM history WHERE id = ?", (change_id,))
    _require_sound(db, [change_id])
    return _unpacked(*rows[0]) if rows else None


def latest_first(db: Transaction, may_matter: Callable[[str], bool] | None = None) -> Iterator[Change]:
    """`may_matter` is asked of the JSON of each change to notes alone, since some of those are very large."""
    below = 2**62
    while rows := db.run(
        "SELECT id, undone_by, change FROM history WHERE id < ? ORDER BY id DESC LIMIT ?", (below, _PAGE)
    ):
        below = rows[-1][0]
        rows = [row for row in rows if not may_matter or _NO_ENTRIES not in str(row[2]) or may_matter(row[2])]
        _require_sound(db, [change_id for change_id, *_ in rows])
        yield from (_unpacked(undone_by, packed) for _, undone_by, packed in rows)


def texts_in(packed: str) -> str:
    """Those of a change's notes, still escaped. Its ids and times are left out, since they hold numbers by chance."""
    return "\n".join(_TEXT_OF_A_NOTE.findall(packed))


def settled_rules(db: Transaction) -> list[Change]:
    """The changes that accepted or dismissed a proposed rule, and still stand."""
    rows = db.run("SELECT id, change FROM history WHERE change LIKE ? ORDER BY id", ('%"rule_ids": [%',))
    _require_sound(db, [change_id for change_id, _ in rows])
    first_of: dict[int | None, int] = {}  # for each undo, also of an undo, the change that began the series
    standing: dict[int, Change] = {}
    for change in (_unpacked(None, packed) for _, packed in rows):
        first = first_of[change.id] = first_of.get(change.undoes, change.id)
        if not standing.pop(first, None):
            standing[first] = change
    return list(standing.values())


def corrections(db: Transaction) -> list[Change]:
    """The changes that gave a note other words or another status, the latest first."""
    ids = [change_id for (change_id,) in db.run("SELECT change_id FROM corrections ORDER BY 1 DESC")]
    _require_sound(db, ids)
    rows = db.run_in("SELECT id, undone_by, change FROM history WHERE id IN (*?)", ids)
    return [_unpacked(undone_by, packed) for _, undone_by, packed in sorted(rows, reverse=True)]


def rewritten_notes(db: Transaction) -> list[Note]:
    """The earlier versions of the notes that have been given other words."""
    return [old for change in corrections(db) for old, new in _versions(change) if new.text != old.text]


def _versions(change: Change) -> Iterator[tuple[Note, Note]]:
    """Before and after, for each note that it altered and kept."""
    added = {note.id: note for note in change.notes_added}
    return ((old, added[old.id]) for old in change.notes_removed if old.id in added)


def _require_sound(db: Transaction, ids: list[int]) -> None:
    """An undo would write the damage into the owner's files."""
    if db.damaged("history", "id", ids):
        raise passages.damage_error("a change in the history")


def _packed(change: Change) -> str:
    stored = {name: getattr(change, name) for name in (*_OF_A_CHANGE, *_ENTRIES)}
    stored |= {name: [_packed_note(note) for note in getattr(change, name)] for name in _NOTES}
    stored |= {"source": change.source} if change.source else {}
    stored |= {"rule_ids": change.rule_ids} if change.rule_ids else {}
    stored |= {"imported_from": change.imported_from} if change.imported_from else {}
    return json.dumps(stored | {"time": iso_time(change.time.timestamp())}, ensure_ascii=False)


def _unpacked(undone_by: int | None, packed: str) -> Change:
    stored = json.loads(packed) | {"undone_by": undone_by}
    values = {name: stored[name] for name in _OF_A_CHANGE}
    values |= {name: tuple(stored[name]) for name in _ENTRIES}
    values |= {name: tuple(map(_unpacked_note, stored[name])) for name in _NOTES}
    values["rule_ids"] = tuple(stored.get("rule_ids", ()))
    values["imported_from"] = stored.get("imported_from")
    return Change(time=datetime.fromisoformat(stored["time"]), source=stored.get("source"), **values)


def _packed_note(note: Note) -> dict[str, Any]:
    labels = {"class": str(note.labels.sensitivity), "untrusted": note.labels.untrusted}
    time = note.created_at.isoformat().replace("+00:00", "Z")
    stored = {name: getattr(note, name) for name in (*_OF_A_NOTE, *_ADDED_IN_FORMAT_2)}
    return stored | labels | {"created_at": time, "tags": note.tags}


def _unpacked_note(stored: dict[str, Any]) -> Note:
    return Note(
        labels=Labels(Sensitivity.parse(stored["class"]), stored["untrusted"]),
        created_at=datetime.fromisoformat(stored["created_at"]),
        tags=tuple(stored["tags"]),
        **{name: stored[name] for name in _OF_A_NOTE},
        **{name: stored[name] for name in _ADDED_IN_FORMAT_2 if name in stored},
    )
