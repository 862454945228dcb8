"""Each note as notes.md should have it. One that the file already has in just those words needs no further look."""

from __future__ import annotations

from collections.abc import Set
from typing import NamedTuple

from bethink.memory import notes_format
from bethink.store import changes
from bethink.store.database import Transaction
from bethink.store.tables import notes, passages


class _State(NamedTuple):
    position: str  # in the change log
    notes: dict[int, tuple[int, str, str]]  # by row: the place in the file, the id and the rendering
    ids: dict[str, str]  # by rendering, in the order of the file


class RenderedNotes:
    """It follows the change log, so that only the first use goes through all notes. Any thread may use it."""

    def __init__(self) -> None:
        self._state: _State | None = None

    def ids(self, db: Transaction, in_file: Set[str] = frozenset()) -> dict[str, str]:
        """By rendering, in the order of the file. A damaged note raises, unless the file has it so already."""
        try:
            state = self._state = _brought_up_to_date(db, self._state)
        except (TypeError, ValueError, KeyError, AttributeError, OverflowError) as error:
            raise passages.damage_error("a note") from error
        unchecked = [state.ids[rendering] for rendering in state.ids.keys() - in_file]
        passages.by_rows(db, list(passages.rows_by_id(db, unchecked).values()))
        return state.ids


def _brought_up_to_date(db: Transaction, old: _State | None) -> _State:
    delta = changes.since(db, old.position) if old else None
    if old and delta:
        changed = delta.added | delta.updated
        rows, gone = notes.for_rendering(db, sorted(changed)), old.notes.keys() & (changed | delta.removed)
        if not (rows or gone):
            return old._replace(position=changes.head(db))
        found = old.notes.copy()
        for row in gone:
            del found[row]
    else:
        rows, found = notes.for_rendering(db, None), {}
    found.update({row[0]: (row[1], row[2], notes_format.render_row(row[2:])) for row in rows})
    return _State(changes.head(db), found, {rendering: note_id for _, note_id, rendering in sorted(found.values())})
