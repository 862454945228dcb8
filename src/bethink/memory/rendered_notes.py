"""Each note as notes.md should have it. One that the file already has in just those words needs no further look."""

from __future__ import annotations

from collections.abc import Collection

from bethink.memory import notes_format
from bethink.store import changes
from bethink.store.database import Transaction
from bethink.store.tables import notes, passages


class RenderedNotes:
    """For one pass over the files, which asks several times."""

    def __init__(self) -> None:
        self._position: str | None = None
        self._by_row: dict[int, tuple[str, str]] = {}

    def by_id(self, db: Transaction, sound: Collection[str] = ()) -> dict[str, str]:
        """In the order of the file. A damaged note raises, unless its rendering is among the `sound` ones."""
        delta = None if self._position is None else changes.since(db, self._position)
        if delta is None or delta.added or delta.removed or delta.updated:
            known = self._by_row if delta else {}
            self._render(db, known, delta.updated if delta else ())
        self._position = changes.head(db)
        passages.by_rows(db, [row for row, (_, rendering) in self._by_row.items() if rendering not in sound])
        return dict(self._by_row.values())

    def _render(self, db: Transaction, known: dict[int, tuple[str, str]], updated: Collection[int]) -> None:
        order = notes.rows_in_order(db)
        lacking = [row for row in order if row not in known or row in updated] if known else None
        try:
            known |= {row[0]: (row[1], notes_format.render_row(row[1:])) for row in notes.for_rendering(db, lacking)}
            self._by_row = {row: known[row] for row in order}
        except (TypeError, ValueError, KeyError, AttributeError, OverflowError) as error:
            raise passages.damage_error("a note") from error
