"""What one request may see of the workspace. Ranking reads nothing else."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bethink.core.lazy import lazy_property
from bethink.core.records import Passage
from bethink.core.roles import Role
from bethink.core.trust import Sensitivity
from bethink.lexical import IndexReader, Query
from bethink.store.database import Row, Transaction, batches
from bethink.store.search.filters import Filter
from bethink.store.search.keyword_index import TEXT_FIELDS
from bethink.store.search.snapshot import Snapshot
from bethink.store.search.vector_codes import Floats, Mask, Rows
from bethink.store.search.word_forms import languages_in
from bethink.store.tables import passages, vectors

_OUTLINE = (
    "coalesce(n.thread, 0), n.position, n.public_id, n.id, n.kind, n.created_at, n.length, n.who, n.role, n.record, "
    "n.project IS NOT NULL, n.untrusted"
)
_PLACE = "n.thread, n.position, '', n.id"  # The index on threads has these, so the table is not read.
# Spelt out so that the partial index on requests applies.
_REQUEST = "SELECT r.position FROM passages r WHERE r.role = 'owner' AND r.thread = p.thread AND r.class <= ?"


class Outline(NamedTuple):
    """A passage without its text. Outlines sort in reading order."""

    thread: int  # 0 if it stands alone, as a note does
    position: int
    id: str
    row: int
    kind: str = ""
    created_at: float = 0.0
    length: int = 0
    who: str | None = None
    role: Role | None = None
    record: int | None = None
    in_project: bool = False
    untrusted: bool = False


_as_outline = partial(tuple.__new__, Outline)  # A recall makes a thousand, and this takes no step in Python.
_row_of = itemgetter(Outline._fields.index("row"))

Place = tuple[int, int, str, int]  # the start of an outline, with "" for its id
Stretch = tuple[int, int, int]  # a thread, with a first and a last position


class Exchange(NamedTuple):
    """An owner's request and all that follows it up to the next, as positions in a thread."""

    thread: int
    first: int  # the request's; 0 where a session starts without one
    last: int


@dataclass
class _Read:
    """What a view, or one narrowed from it, has read already. Several steps of a recall ask for the same."""

    passages: dict[int, Passage] = field(default_factory=dict)
    doc_freqs: dict[tuple[str, str], int] = field(default_factory=dict)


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
    _read: _Read = field(default_factory=_Read)

    def narrowed(self, wanted: Filter, constraint: Query | None = None) -> View:
        return replace(self, filter=wanted, constraint=constraint)

    @lazy_property
    def visible(self) -> Mask:
        """By row."""
        if self.clearance is Sensitivity.SECRET:
            return self.snapshot.live
        return self.snapshot.remembered(("visible", self.clearance), self._visible)

    @lazy_property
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

    @lazy_property
    def eligible_documents(self) -> Mask | None:
        """By their numbers in `keyword`. None if all of those are."""
        return None if self.eligible is self.visible else self.eligible.take(self.snapshot.row_of_document)

    @lazy_property
    def keyword(self) -> IndexReader:
        """The visible passages, with the fields `title` and `body`. `documents` gives a row's number in it."""
        snapshot = self.snapshot
        if self.visible is snapshot.live:
            return snapshot.keyword
        return snapshot.remembered(
            ("keyword", self.clearance), lambda: snapshot.keyword.without(~self.visible[snapshot.row_of_document])
        )

    @property
    def languages(self) -> tuple[str, ...]:
        """Those, besides English, in which the visible passages' words have roots."""
        return self.snapshot.remembered(("languages", self.clearance), lambda: languages_in(self.keyword))

    def doc_freq(self, term: str) -> int:
        """How many visible passages have a term, in the field where it is commonest."""
        return max(self.doc_freq_in("title", term), self.doc_freq_in("body", term))

    def doc_freq_in(self, name: str, term: str) -> int:
        if (name, term) not in (known := self._read.doc_freqs):
            known[name, term] = self.keyword.doc_freq(name, term)
        return known[name, term]

    def frequencies(self, terms: Sequence[str], rows: Rows) -> NDArray[np.int64]:
        """How often each passage (row) has each term (column), in its title and text."""
        documents = self.documents(rows)
        return np.asarray(np.sum([self.keyword.frequencies(f, terms, documents) for f in TEXT_FIELDS], axis=0).T)

    def documents(self, rows: Rows) -> NDArray[np.int32]:
        return self.snapshot.document_of_row[rows]

    def best_by_keyword(self, query: Query, count: int) -> tuple[Rows, Floats]:
        """Eligible rows and their BM25 scores, best first."""
        documents, scores = self.keyword.top_documents(query, _with_room_for_ties(count), self.eligible_documents)
        return _cut(self.snapshot.row_of_document[documents], np.asarray(scores, np.float32), count)

    def nearest(self, vector: Floats, count: int) -> tuple[Rows, Floats]:
        """Eligible rows and their cosines to a unit vector, best first."""
        found = self.snapshot.vectors.nearest(self.db, vector, _with_room_for_ties(count), self.eligible)
        rows = np.concatenate([np.empty(0, np.int64), *(rows for rows, _ in found)])
        cosines = np.concatenate([np.empty(0, np.float32), *(cosines for _, cosines in found)])
        best = np.argsort(-cosines, kind="stable")
        return _cut(rows[best], cosines[best], count)

    def is_embedded(self, rows: Rows) -> Mask:
        """Whether each has a vector or is to get one."""
        return self.snapshot.remembered("embeds", lambda: self.snapshot.keyword.numbers("embeds") > 0)[
            self.documents(rows)
        ]

    def has_vector(self, rows: Rows) -> Mask:
        return self.snapshot.vectors.present[rows]

    def vectors(self, rows: Rows) -> Floats:
        """Unit vectors, and zeros for rows that have none."""
        return self.snapshot.vectors.fetch(self.db, rows)

    @property
    def dimensions(self) -> int:
        return self.snapshot.vectors.dimensions

    @lazy_property
    def vector_counts(self) -> tuple[int, int]:
        """How many visible passages have a vector, and how many still lack one."""
        return self.snapshot.remembered(("vector counts", self.clearance), self._count_vectors)

    def outlines(self, rows: Sequence[int]) -> list[Outline]:
        """Those of the rows that are visible, by thread and position."""
        found = self.db.run_in(f"SELECT {_OUTLINE} FROM passages n WHERE id IN (*?)", rows)
        return sorted(self._outlines(found))

    def outlines_within(self, stretches: Iterable[Stretch]) -> list[Outline]:
        """The visible passages of stretches, each once."""
        return self._outlines(self._within(_OUTLINE, stretches))

    def places_within(self, stretches: Iterable[Stretch]) -> list[Place]:
        """The same at a fraction of the cost, but with only their thread, position and row."""
        return list(self._visible_among(self._within(_PLACE, stretches)))

    def exchanges(self, rows: Sequence[int]) -> set[Exchange]:
        """The exchanges that these turns belong to."""
        sql = (
            f"SELECT thread, coalesce(({_REQUEST} AND r.position <= p.position ORDER BY 1 DESC LIMIT 1), 0), "
            f"coalesce(({_REQUEST} AND r.position > p.position AND r.record > p.record ORDER BY 1 LIMIT 1) - 1, "
            "(SELECT max(position) FROM passages e WHERE e.thread = p.thread)) FROM passages p WHERE id IN (*?)"
        )
        return set(map(Exchange._make, self.db.run_in(sql, rows, [int(self.clearance)] * 2)))

    def requests_before(self, turn: Passage, count: int) -> list[Passage]:
        """The openings of the owner's last turns before this one, the latest first."""
        found = self.db.run(
            "SELECT id, record FROM passages WHERE role = 'owner' AND thread = ? AND position < ? AND class <= ? "
            "ORDER BY position DESC LIMIT 50",
            (turn.thread, turn.position, int(self.clearance)),
        )
        openings = {record: row for row, record in found}
        return list(self.passages(list(openings.values())[:count]).values())

    def word_codes(self, rows: Rows, model: str) -> list[bytes]:
        """Empty for rows that have none."""
        found = vectors.codes_of_rows(self.db, model, rows[self.has_vector(rows)].tolist())
        return [found.get(row, b"") for row in rows.tolist()]

    def passages(self, rows: Sequence[int]) -> dict[int, Passage]:
        """Those of the rows that are visible, in the order given."""
        rows, read = [int(row) for row in rows], self._read.passages
        found = passages.by_rows(self.db, [row for row in rows if row not in read and self.visible[row]])
        if any(each.labels.sensitivity > self.clearance for each in found.values()):
            raise passages.damage_error("the list of secret passages")
        read.update(found)
        return {row: read[row] for row in rows if row in read}

    def texts(self, rows: Sequence[int]) -> dict[int, str]:
        """The texts alone, which are much cheaper to read than passages."""
        sql = "SELECT id, body FROM passages JOIN texts ON hash = text_hash WHERE id IN (*?)"
        return dict(self.db.run_in(sql, [row for row in rows if self.visible[row]]))

    def _within(self, columns: str, stretches: Iterable[Stretch]) -> list[Row]:
        joined: list[list[int]] = []
        for thread, first, last in sorted(stretches):
            if joined and joined[-1][0] == thread and first <= joined[-1][2] + 1:
                joined[-1][2] = max(joined[-1][2], last)
            elif thread:
                joined.append([thread, first, last])
        found: list[Row] = []
        for batch in batches(joined, 320):
            given, parameters = self.db.table_of(batch)  # No passage is in thread 0.
            within = "n.thread = column1 AND n.position BETWEEN column2 AND column3"
            found += self.db.run(f"SELECT {columns} FROM {given} CROSS JOIN passages n WHERE {within}", parameters)
        return found

    def _outlines(self, found: list[Row]) -> list[Outline]:
        return list(map(_as_outline, self._visible_among(found)))

    def _visible_among(self, found: list[Row]) -> Iterable[Row]:
        return compress(found, self.visible.take(list(map(_row_of, found))).tolist()) if found else ()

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
