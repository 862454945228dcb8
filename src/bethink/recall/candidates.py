"""Gathers the passages that ranking looks at: what the searches found, and their neighbours.

Their number does not grow with the workspace, and all of them are visible to the caller.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bethink.recall.dates import DAY, Period
from bethink.recall.question import Question
from bethink.store.keyword_index import TEXT_FIELDS
from bethink.store.vector_codes import Floats, Mask, Rows
from bethink.store.view import Outline, View

RADIUS = 3  # neighbours on each side
_TOLD_WITHIN = 7 * DAY  # People tell of a day soon after it.


@dataclass(frozen=True)
class Found:
    """Rows that the searches returned, each list best first."""

    by_keyword: Rows
    by_vector: Rows

    @cached_property
    def rows(self) -> Rows:
        return np.union1d(self.by_keyword, self.by_vector)


def search(question: Question, view: View, count: int, periods: tuple[Period, ...]) -> Found:
    """A question that names a time also gets the best passages of that time, which others might have crowded out."""
    found = _search(question, view, count)
    if not periods or max(len(found.by_keyword), len(found.by_vector)) < count:
        return found
    since = max(periods[0].start, view.filter.since or -math.inf)
    until = min(periods[0].end + _TOLD_WITHIN, view.filter.until or math.inf)
    then = replace(view.filter, since=since if since > -math.inf else None, until=until if until < math.inf else None)
    more = _search(question, view.narrowed(then, view.constraint), -(-count // 4))
    return Found(_followed_by(found.by_keyword, more.by_keyword), _followed_by(found.by_vector, more.by_vector))


def _search(question: Question, view: View, count: int) -> Found:
    by_keyword, _ = view.best_by_keyword(question.query, count)
    if question.vector is None or not question.familiarity:
        return Found(by_keyword, by_keyword[:0])
    return Found(by_keyword, view.nearest(question.vector, count)[0])


def _followed_by(rows: Rows, more: Rows) -> Rows:
    return np.concatenate([rows, more[~np.isin(more, rows)]])


class Pool:
    """Turns, or else passages of documents and notes, in reading order. Each array has an entry for every one."""

    def __init__(self, view: View, found: Found, outlines: list[Outline], terms: tuple[str, ...]) -> None:
        self.view = view
        self.outlines = outlines
        self.is_talk = outlines[0].kind == "turn"
        self.rows: Rows = np.array([each.row for each in outlines], np.int64)
        self.threads = np.unique([each.thread or -each.row - 2**40 for each in outlines], return_inverse=True)[1]
        self._places = self.threads * 2**32 + np.array([each.position for each in outlines])
        self._order = np.argsort(self._places)
        self._beside: dict[int, NDArray[np.intp]] = {}

        # A turn may be the answer though only its neighbour has the question's words. A document's passage may not.
        self.may_be_hit: Mask = np.isin(self.rows, found.rows)
        if self.is_talk:
            self.may_be_hit |= (self.beside(self.may_be_hit, -1) | self.beside(self.may_be_hit, 1)) & view.eligible[
                self.rows
            ]

        documents, reader = view.documents(self.rows), view.keyword
        self.frequencies = np.sum([reader.frequencies(field, terms, documents) for field in TEXT_FIELDS], axis=0).T
        self.lengths = np.sum([reader.lengths(field, documents) for field in TEXT_FIELDS], axis=0)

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

    @cached_property
    def vectors(self) -> Floats:
        return self.view.vectors(self.rows)

    def says(self, pattern: re.Pattern[str], places: NDArray[np.intp]) -> Mask:
        """Whether each passage has the pattern. Reading text is dear, so only those at `places` are looked at."""
        texts = self.view.texts(self.rows[places].tolist())
        return np.isin(self.rows, [row for row, text in texts.items() if pattern.search(text)])


def pools(view: View, found: Found, terms: tuple[str, ...]) -> list[Pool]:
    outlines = view.outlines(found.rows.tolist(), RADIUS)
    groups = ([each for each in outlines if (each.kind == "turn") == is_talk] for is_talk in (True, False))
    return [Pool(view, found, group, terms) for group in groups if group]
