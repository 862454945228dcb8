"""Gathers the passages that ranking looks at: what the searches found, and their neighbours.

Their number does not grow with the workspace, and all of them are visible to the caller.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from itertools import groupby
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
from bethink.store.search.view import Exchange, Outline, View

_TOLD_WITHIN = 7 * DAY  # People tell of a day soon after it.
_FEWEST_LEADING = 40
_CONCLUDING_PIECES = 4  # of an exchange's last turn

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
        self, view: View, sort: Sort, found: list[Outline], terms: tuple[str, ...], more: Sequence[Outline] = ()
    ) -> None:
        self.view = view
        self.outlines = outlines = view.around(found, self.radius, more)
        self.sort = sort
        self.is_talk = sort != "writing"
        self.rows: Rows = np.array([each.row for each in outlines], np.int64)
        self.threads = np.unique([each.thread or -each.row - 2**40 for each in outlines], return_inverse=True)[1]
        self.positions = np.array([each.position for each in outlines])
        self.times = np.array([each.created_at for each in outlines])
        self.roles = np.array([each.role or "" for each in outlines])
        self.is_prose: Mask = ~np.isin(self.roles, TOOL_ROLES)
        self._places = self.threads * 2**32 + self.positions
        self._order = np.argsort(self._places)
        self._beside: dict[int, NDArray[np.intp]] = {}

        # A turn may be the answer though only its neighbour has the question's words. A document's passage may not.
        self.may_be_hit: Mask = np.isin(self.rows, [each.row for each in found])
        if self.is_talk:
            self.admit((self.beside(self.may_be_hit, -1) | self.beside(self.may_be_hit, 1)) & self.is_prose)

        documents, reader = view.documents(self.rows), view.keyword
        self.frequencies = view.frequencies(terms, self.rows)
        self.lengths = np.sum([reader.lengths(field, documents) for field in TEXT_FIELDS], axis=0)

    def admit(self, more: Mask) -> None:
        self.may_be_hit |= more & self.view.eligible[self.rows]

    def beside(self, values: NDArray[Any], offset: int, missing: float = 0) -> NDArray[Any]:
        """For each passage, the value of the one `offset` after it in its thread."""
        if offset not in self._beside:
            wanted = self._places + offset
            at = self._order[np.searchsorted(self._places, wanted, sorter=self._order).clip(max=len(wanted) - 1)]
            self._beside[offset] = np.where(self._places[at] == wanted, at, -1)
        return np.concatenate([values, np.full_like(values[:1], missing)])[self._beside[offset]]

    def best_nearby(self, values: NDArray[np.floating]) -> NDArray[np.floating]:
        """For each passage, the highest value of its own and of two neighbours on each side."""
        return np.asarray(np.max([self.beside(values, offset, -np.inf) for offset in range(-2, 3)], axis=0))

    @lazy_property
    def vectors(self) -> Floats:
        return self.view.vectors(self.rows)

    def says(self, pattern: re.Pattern[str], places: NDArray[np.intp]) -> Mask:
        """Whether each passage has the pattern. Reading text is dear, so only those at `places` are looked at."""
        texts = self.view.texts(self.rows[places].tolist())
        return np.isin(self.rows, [row for row, text in texts.items() if pattern.search(text)])


class WorkPool(Pool):
    """It also holds how each found passage's exchange ended, however far off that is."""

    radius = 2

    def __init__(self, view: View, found: list[Outline], terms: tuple[str, ...]) -> None:
        exchanges = sorted(view.exchanges([each.row for each in found]))
        ends = view.outlines_within(
            (thread, max(first, last - _CONCLUDING_PIECES + 1), last) for thread, first, last in exchanges
        )
        lasts = {(each.thread, each.last) for each in exchanges}
        closing = {(e.thread, e.record) for e in ends if (e.thread, e.position) in lasts and e.role == "assistant"}
        super().__init__(view, "work", found, terms, [each for each in ends if (each.thread, each.record) in closing])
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
        threads = np.array([each.thread for each in self.outlines], np.int64)
        edges = sorted(thread * 2**32 + edge for thread, first, last in exchanges for edge in (first, last + 1))
        between = np.searchsorted(edges, threads * 2**32 + self.positions, side="right")
        return np.unique(between + self.threads * 2**32, return_inverse=True)[1]


def pools(view: View, found: SearchRows, terms: tuple[str, ...]) -> list[Pool]:
    groups: dict[Sort, list[Outline]] = {"work": [], "chat": [], "writing": []}
    for _, thread in groupby(view.outlines(found.rows.tolist()), key=lambda each: each.thread):
        outlines = list(thread)
        groups[_sort_of(outlines)] += outlines
    # Work costs twice as much to rank, and its answers are seldom far down both searches.
    leading = set(found.leading.tolist())
    work = [each for each in groups.pop("work") if each.row in leading]
    others = [Pool(view, sort, group, terms) for sort, group in groups.items() if group]
    return [WorkPool(view, work, terms), *others] if work else others


def _sort_of(thread: list[Outline]) -> Sort:
    if thread[0].kind not in TALK:
        return "writing"
    return "work" if any(each.in_project for each in thread) and not any(each.who for each in thread) else "chat"
