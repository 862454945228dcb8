"""Gathers the passages that ranking looks at: what the searches found, and their neighbours.

Their number does not grow with the workspace, and all of them are visible to the caller.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from bethink.core.kinds import TALK
from bethink.core.lazy import lazy_property
from bethink.core.roles import TOOL_ROLES
from bethink.recall.dates import DAY, Period
from bethink.recall.question import Question
from bethink.store.search.keyword_index import TEXT_FIELDS
from bethink.store.search.vector_codes import Floats, Mask, Rows
from bethink.store.search.view import Exchange, Outline, Place, Stretch, View

_TOLD_WITHIN = 7 * DAY  # People tell of a day soon after it.
_FEWEST_LEADING = 40
_CONCLUDING_PIECES = 4  # of an exchange's last turn
_UNREAD = Outline(0, 0, "", 0)  # stands for each neighbour of which only the place is known

# `work` is an agent's sessions in a project, `chat` any other conversation, `writing` documents, notes and identity.
Sort = Literal["work", "chat", "writing"]


@dataclass(frozen=True)
class SearchRows:
    """Rows that the searches returned, each list best first."""

    by_keyword: Rows
    by_vector: Rows
    leading: Rows  # the better half of each search

    @lazy_property
    def rows(self) -> Rows:
        return np.union1d(self.by_keyword, self.by_vector)


def search(question: Question, view: View, count: int, periods: tuple[Period, ...]) -> SearchRows:
    """A question that names a time also gets the best passages of that time, which others might have crowded out."""
    found = _search(question, view, count)
    if not periods or max(len(found.by_keyword), len(found.by_vector)) < count:
        return found
    since = max(periods[0].start, view.filter.since or -math.inf)
    until = min(periods[0].end + _TOLD_WITHIN, view.filter.until or math.inf)
    then = replace(view.filter, since=since if since > -math.inf else None, until=until if until < math.inf else None)
    more = _search(question, view.narrowed(then, view.constraint), -(-count // 4))
    return SearchRows(*map(_followed_by, astuple(found), astuple(more)))


def _search(question: Question, view: View, count: int) -> SearchRows:
    half = max(count // 2, min(count, _FEWEST_LEADING))
    by_keyword, _ = view.best_by_keyword(question.query, count)
    leading, by_vector = by_keyword[:half], by_keyword[:0]
    if len(by_keyword) > half and (tools := int(np.count_nonzero(~view.is_embedded(leading)))) > half // 4:
        # Calls and what they printed repeat a subject's words so often that they crowd out what was said about it.
        prose = view.narrowed(replace(view.filter, but_roles=TOOL_ROLES), view.constraint)
        said, _ = prose.best_by_keyword(question.query, half - tools // 2)
        by_keyword, leading = _followed_by(by_keyword, said), _followed_by(leading, said)
    if question.vector is not None and question.familiarity:
        by_vector, _ = view.nearest(question.vector, count)
    return SearchRows(by_keyword, by_vector, np.union1d(leading, by_vector[:half]))


def _followed_by(rows: Rows, more: Rows) -> Rows:
    return np.concatenate([rows, more[~np.isin(more, rows)]])


class Pool:
    """Passages of one sort, in reading order. Each array has an entry for every one."""

    radius = 3  # neighbours on each side

    def __init__(
        self,
        view: View,
        sort: Sort,
        found: list[Outline],
        others: Sequence[Outline | Place],
        terms: tuple[str, ...],
    ) -> None:
        self.view = view
        members = sorted({each[3]: each for each in (*others, *found)}.values())
        self.outlines = [each if isinstance(each, Outline) else _UNREAD for each in members]
        self.sort = sort
        self.is_talk = sort != "writing"
        threads, positions, rows = (np.fromiter(map(itemgetter(at), members), np.int64) for at in (0, 1, 3))
        self.rows: Rows = rows
        self.threads = np.unique(np.where(threads, threads, -self.rows - 2**40), return_inverse=True)[1]
        self.positions = positions
        self.times = self.column("created_at", np.float64)
        self._places = self.threads * 2**32 + self.positions
        self._order = np.argsort(self._places)
        self._beside: dict[int, NDArray[np.intp]] = {}

        # A turn may be the answer though only its neighbour has the question's words. A document's passage may not.
        self.may_be_hit: Mask = self.among([each.row for each in found])
        if self.is_talk:
            self.admit((self.beside(self.may_be_hit, -1) | self.beside(self.may_be_hit, 1)) & self.is_prose)

        documents, reader = view.documents(self.rows), view.keyword
        self.frequencies = view.frequencies(terms, self.rows)
        self.lengths = np.sum([reader.lengths(field, documents) for field in TEXT_FIELDS], axis=0)

    def column(self, name: str, dtype: type[np.generic]) -> NDArray[Any]:
        """One field of every outline."""
        return np.fromiter(map(attrgetter(name), self.outlines), dtype, len(self.outlines))

    def among(self, rows: Iterable[int]) -> Mask:
        found = np.zeros(len(self.rows), np.bool_)
        found[[self._place_of_row[row] for row in rows if row in self._place_of_row]] = True
        return found

    def newest_first(self, chosen: Mask) -> NDArray[np.intp]:
        """The order of equals. Rows would not do as the last resort: they differ in a rebuilt workspace."""
        places = np.flatnonzero(chosen)
        ids = np.array([self.outlines[place].id for place in places.tolist()], np.str_)
        return places[np.lexsort((ids, -self.times[places]))]

    def has_role(self, roles: Iterable[str]) -> Mask:
        numbers, of_passages = self._roles
        wanted = np.zeros(len(numbers), np.bool_)
        wanted[[numbers[role] for role in roles if role in numbers]] = True
        return wanted[of_passages]

    @lazy_property
    def is_prose(self) -> Mask:
        return ~self.has_role(TOOL_ROLES)

    @lazy_property
    def _place_of_row(self) -> dict[int, int]:
        return dict(zip(self.rows.tolist(), range(len(self.rows)), strict=True))

    @lazy_property
    def _roles(self) -> tuple[dict[str | None, int], NDArray[np.intp]]:
        numbers: dict[str | None, int] = {}
        return numbers, np.array([numbers.setdefault(each.role, len(numbers)) for each in self.outlines], np.intp)

    def admit(self, more: Mask) -> None:
        self.may_be_hit |= more & self.view.eligible[self.rows]

    def beside(self, values: NDArray[Any], offset: int, missing: float = 0) -> NDArray[Any]:
        """For each passage, the value of the one `offset` after it in its thread."""
        return _with_a_last(values, missing).take(self._places_beside(offset), axis=0)

    def best_nearby(self, values: NDArray[np.floating]) -> NDArray[np.floating]:
        """For each passage, the highest value of its own and of two neighbours on each side."""
        places = np.array([self._places_beside(offset) for offset in range(-2, 3)])
        return np.asarray(_with_a_last(values, -np.inf).take(places).max(axis=0))

    def best_faded(self, table: NDArray[Any], fades: Mapping[int, float]) -> NDArray[np.float64]:
        """For each passage, the highest of its neighbours' values, none below 0, each times the fade for its offset."""
        padded, best = _with_a_last(table.astype(np.float64), 0), np.zeros(table.shape)
        for offset, fade in fades.items():
            values = padded.take(self._places_beside(offset), axis=0)
            values *= fade
            np.maximum(best, values, out=best)
        return best

    def _places_beside(self, offset: int) -> NDArray[np.intp]:
        """-1 where there is none."""
        if offset not in self._beside:
            wanted = self._places + offset
            at = self._order.take(self._places.searchsorted(wanted, sorter=self._order), mode="clip")
            self._beside[offset] = np.where(self._places[at] == wanted, at, -1)
        return self._beside[offset]

    @lazy_property
    def vectors(self) -> Floats:
        return self.view.vectors(self.rows)

    def says(self, pattern: re.Pattern[str], places: NDArray[np.intp]) -> Mask:
        """Whether each passage has the pattern. Reading text is dear, so only those at `places` are looked at."""
        texts = self.view.texts(self.rows[places].tolist())
        return self.among([row for row, text in texts.items() if pattern.search(text)])


def _with_a_last(values: NDArray[Any], last: float) -> NDArray[Any]:
    return np.concatenate([values, np.full((1, *values.shape[1:]), last, values.dtype)])


def _around(found: Sequence[Outline], radius: int) -> list[Stretch]:
    return [(each.thread, each.position - radius, each.position + radius) for each in found]


def _places_in(stretches: Sequence[Stretch]) -> set[tuple[int, int]]:
    return {(thread, position) for thread, first, last in stretches for position in range(first, last + 1)}


class WorkPool(Pool):
    """It also holds how each found passage's exchange ended, however far off that is."""

    radius = 2

    def __init__(self, view: View, found: list[Outline], terms: tuple[str, ...]) -> None:
        exchanges = sorted(view.exchanges([each.row for each in found]))
        near = _around(found, self.radius)
        ends = [(thread, max(first, last - _CONCLUDING_PIECES + 1), last) for thread, first, last in exchanges]
        read = view.outlines_within(near + ends)
        lasts = {(each.thread, each.last) for each in exchanges}
        closing = {(e.thread, e.record) for e in read if e.role == "assistant" and e[:2] in lasts}
        is_near, is_at_an_end = _places_in(near), _places_in(ends)
        kept = [e for e in read if e[:2] in is_near or (e[:2] in is_at_an_end and (e.thread, e.record) in closing)]
        super().__init__(view, "work", found, kept, terms)
        self.exchanges = self._numbered(exchanges)
        self.concludes: Mask = np.array([(each.thread, each.record) in closing for each in self.outlines])
        records = np.array([each.record or 0 for each in self.outlines])
        self.opens_turn: Mask = self.beside(records, -1, missing=-1) != records
        self.admit(self.concludes)

    def in_exchange(self, values: NDArray[Any]) -> NDArray[Any]:
        """For each passage, the highest value in its exchange."""
        return np.maximum.reduceat(values, np.flatnonzero(np.diff(self.exchanges, prepend=-1)))[self.exchanges]

    def _numbered(self, exchanges: list[Exchange]) -> NDArray[np.intp]:
        """From 0, rising in reading order. Neighbours between two known exchanges count as another."""
        threads = self.column("thread", np.int64)
        edges = sorted(thread * 2**32 + edge for thread, first, last in exchanges for edge in (first, last + 1))
        between = np.searchsorted(edges, threads * 2**32 + self.positions, side="right")
        return np.unique(between + self.threads * 2**32, return_inverse=True)[1]


def pools(view: View, found: SearchRows, terms: tuple[str, ...]) -> list[Pool]:
    groups: dict[Sort, list[Outline]] = {"work": [], "chat": [], "writing": []}
    for _, thread in groupby(view.outlines(found.rows.tolist()), key=attrgetter("thread")):
        outlines = list(thread)
        groups[_sort_of(outlines)] += outlines
    # Work costs twice as much to rank, and its answers are seldom far down both searches.
    leading = set(found.leading.tolist())
    work = [each for each in groups.pop("work") if each.row in leading]
    # Of a document's neighbours only words and meaning count, and the indexes have those.
    within: dict[Sort, Callable[[list[Stretch]], Sequence[Outline | Place]]]
    within = {"chat": view.outlines_within, "writing": view.places_within}
    others = [
        Pool(view, sort, group, within[sort](_around(group, Pool.radius)), terms)
        for sort, group in groups.items()
        if group
    ]
    return [WorkPool(view, work, terms), *others] if work else others


def _sort_of(thread: list[Outline]) -> Sort:
    if thread[0].kind not in TALK:
        return "writing"
    return "work" if any(each.in_project for each in thread) and not any(each.who for each in thread) else "chat"
