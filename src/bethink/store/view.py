"""What one request may see of the workspace. Ranking reads nothing else."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bethink.lexical import IndexReader, Query
from bethink.records import Passage
from bethink.store import passages
from bethink.store.database import Transaction
from bethink.store.filters import Filter
from bethink.store.snapshot import Snapshot
from bethink.store.vector_codes import Floats, Mask, Rows
from bethink.trust import Sensitivity


class Outline(NamedTuple):
    """A passage without its text."""

    row: int
    id: str
    kind: str
    thread: int | None
    position: int
    created_at: float
    length: int
    who: str | None
    role: str | None


@dataclass(frozen=True)
class View:
    """Passages above the clearance do not exist here, even in statistics.

    Of the rest, the *eligible* ones pass the request's filter and may be hits.
    """

    db: Transaction
    snapshot: Snapshot
    clearance: Sensitivity
    filter: Filter = Filter()
    constraint: Query | None = None  # a query that every hit must match, however it was found

    def narrowed(self, wanted: Filter, constraint: Query | None = None) -> View:
        return replace(self, filter=wanted, constraint=constraint)

    @cached_property
    def visible(self) -> Mask:
        """By row."""
        if self.clearance is Sensitivity.SECRET:
            return self.snapshot.live
        return self.snapshot.remembered(("visible", self.clearance), self._visible)

    @cached_property
    def eligible(self) -> Mask:
        """By row."""
        eligible = self.visible
        if (lasting := replace(self.filter, without=())) != Filter():
            eligible = eligible & self.snapshot.matching(self.db, lasting)
        if self.filter.without:
            eligible = eligible.copy()
            eligible[[row for row in self.filter.without if row < len(eligible)]] = False
        if self.constraint is not None:
            matches = np.zeros(self.snapshot.row_limit, np.bool_)
            matches[self.snapshot.row_of_document[self.keyword.matching(self.constraint)]] = True
            eligible = eligible & matches
        return eligible

    @cached_property
    def keyword(self) -> IndexReader:
        """The visible passages, with the fields `title` and `body`. `documents` gives a row's number in it."""
        snapshot = self.snapshot
        if self.visible is snapshot.live:
            return snapshot.keyword
        return snapshot.remembered(
            ("keyword", self.clearance), lambda: snapshot.keyword.without(~self.visible[snapshot.row_of_document])
        )

    def documents(self, rows: Rows) -> NDArray[np.int32]:
        return self.snapshot.document_of_row[rows]

    def best_by_keyword(self, query: Query, count: int) -> tuple[Rows, Floats]:
        """Eligible rows and their BM25 scores, best first."""
        allowed = None if self.eligible is self.visible else self.eligible[self.snapshot.row_of_document]
        documents, scores = self.keyword.top_documents(query, _with_room_for_ties(count), allowed)
        return _cut(self.snapshot.row_of_document[documents], np.asarray(scores, np.float32), count)

    def nearest(self, vector: Floats, count: int) -> tuple[Rows, Floats]:
        """Eligible rows and their cosines to a unit vector, best first."""
        found = self.snapshot.vectors.nearest(self.db, vector, _with_room_for_ties(count), self.eligible)
        rows = np.concatenate([np.empty(0, np.int64), *(rows for rows, _ in found)])
        cosines = np.concatenate([np.empty(0, np.float32), *(cosines for _, cosines in found)])
        best = np.argsort(-cosines, kind="stable")
        return _cut(rows[best], cosines[best], count)

    def has_vector(self, rows: Rows) -> Mask:
        return self.snapshot.vectors.present[rows]

    def vectors(self, rows: Rows) -> Floats:
        """Unit vectors, and zeros for rows that have none."""
        return self.snapshot.vectors.fetch(self.db, rows)

    @property
    def dimensions(self) -> int:
        return self.snapshot.vectors.dimensions

    @cached_property
    def vector_counts(self) -> tuple[int, int]:
        """How many visible passages have a vector, and how many still lack one."""
        return self.snapshot.remembered(("vector counts", self.clearance), self._count_vectors)

    def outlines(self, rows: Sequence[int], radius: int = 0) -> list[Outline]:
        """These rows and their visible neighbours up to `radius` away, by thread and position."""
        columns = "n.id, n.public_id, n.kind, n.thread, n.position, n.created_at, n.length, n.who, n.role"
        found = set(self.db.run_in(f"SELECT {columns} FROM passages n WHERE id IN (*?)", rows))
        if radius:
            near = "n.thread = p.thread AND n.position BETWEEN p.position - ? AND p.position + ?"
            sql = f"SELECT DISTINCT {columns} FROM passages p JOIN passages n ON {near} WHERE p.id IN (*?)"
            found.update(self.db.run_in(sql, rows, (radius, radius)))
        visible = self.visible
        outlines = [Outline._make(each) for each in found if visible[each[0]]]
        return sorted(outlines, key=lambda each: (each.thread or 0, each.position, each.id))

    def passages(self, rows: Sequence[int]) -> dict[int, Passage]:
        """Those of the rows that are visible, in the order given."""
        found = passages.by_rows(self.db, [int(row) for row in rows if self.visible[row]])
        return {int(row): found[row] for row in rows if row in found}

    def texts(self, rows: Sequence[int]) -> dict[int, str]:
        """The texts alone, which are much cheaper to read than passages."""
        sql = "SELECT id, body FROM passages JOIN texts ON hash = text_hash WHERE id IN (*?)"
        return dict(self.db.run_in(sql, [row for row in rows if self.visible[row]]))

    def _visible(self) -> Mask:
        hidden = self.snapshot.matching(self.db, Filter(above=self.clearance))
        return self.snapshot.live & ~hidden if hidden.any() else self.snapshot.live

    def _count_vectors(self) -> tuple[int, int]:
        rows = self.snapshot.row_of_document[self.keyword.live() & (self.keyword.numbers("embeds") > 0)]
        present = int(np.count_nonzero(self.has_vector(rows)))
        return present, len(rows) - present


def _with_room_for_ties(count: int) -> int:
    return count + count // 2


def _cut(rows: Rows, scores: Floats, count: int) -> tuple[Rows, Floats]:
    """Those that tie with the last come too. Which was indexed first must not matter: a rebuild changes that."""
    kept = scores >= scores[count - 1] if len(scores) > count else slice(None)
    return rows[kept], scores[kept]
