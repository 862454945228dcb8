"""One bounded step from the best hits to passages tied to them. The ties are found when asked for, never stored."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from operator import eq
from typing import NamedTuple

import numpy as np

from bethink.core.records import Passage
from bethink.lexical import Analyzer, BooleanClause, BooleanQuery, Occur, Query, TermQuery
from bethink.recall.links import Link, links_in, names_in, slug
from bethink.recall.question import Question
from bethink.store.search.view import View
from bethink.store.tables import passages, sources
from bethink.store.tables.sources import SourceRow
from bethink.workspace.paths import file_stem

_LINKS_PER_SEED = 6
_NAMES_PER_SEED = 12
_RARE = 6  # a name in more passages than this ties none of them in particular
_PAGE_PASSAGES = 200  # how far into a linked page its best passage is sought

# What each tie is worth, before the passage's own likeness to the question is added.
_LINK, _BACKLINK, _LATER_TURN, _SHARED_NAME = 1.0, 0.6, 0.6, 0.3


class Tie(NamedTuple):
    row: int
    seed: int  # the row that it leads from
    strength: float
    reason: str


class Graph:
    def __init__(self, view: View, analyzer: Analyzer, question: Question, cited: Mapping[int, SourceRow]) -> None:
        """`cited` holds the seeds' sources."""
        self._cited = cited
        self._view = view
        self._analyzer = analyzer
        self._question = question

    def walk(self, seeds: Sequence[Passage], taken: Mapping[int, Passage], most: int) -> list[Tie]:
        """The strongest ties from the seeds to eligible passages that say something not already taken."""
        ties = [
            tie._replace(strength=tie.strength / math.sqrt(place))
            for place, seed in enumerate(seeds, 1)
            for tie in (*self._by_links(seed), *self._by_names(seed))
            if tie.row not in taken
        ]
        if not ties:
            return []
        likeness = self._likeness([tie.row for tie in ties])
        found = self._view.passages([tie.row for tie in ties])
        order = sorted(zip(ties, likeness, strict=True), key=lambda x: (-x[0].strength - x[1], found[x[0].row].id))
        texts = {passage.text for passage in taken.values()}
        chosen = []
        for tie, _ in order:
            if found[tie.row].text not in texts:
                texts.add(found[tie.row].text)
                chosen.append(tie)
        return chosen[:most]

    def _by_links(self, seed: Passage) -> Iterator[Tie]:
        source = self._cited.get(seed.source_id or 0)
        for link in list(dict.fromkeys(links_in(seed.text)))[:_LINKS_PER_SEED]:
            for page in self._pages(link, source):
                if page != seed.source_id and (row := self._best_of_page(page, link.heading)) is not None:
                    yield Tie(row, seed.row, _LINK, "link")
                    break
        if source and seed.type == "markdown":
            for other in self._holding(self._analyzer.terms(file_stem(source.path)), "body", 2 * _RARE).values():
                if other.source_id != source.id and _links_to(other.text, source):
                    yield Tie(other.row, seed.row, _BACKLINK, "backlink")

    def _pages(self, link: Link, origin: SourceRow | None) -> Iterator[int]:
        """The sources that a link may mean, the likeliest first."""
        db = self._view.db
        folder = os.path.dirname(origin.path) if origin else ""
        if origin and "\0" not in link.target:
            path = os.path.normpath(os.path.join(folder, link.target))
            for spelling in (path, path + ".md"):
                if exact := sources.by_path(db, origin.machine, spelling):
                    yield exact.id
        if link.is_wiki:
            name = link.target.rpartition("/")[2]
            named = sources.by_stem(db, name) + sources.by_stem(db, file_stem(name))
            for page in sorted(named, key=lambda page: -_folders_shared(page.path, folder)):
                yield page.id
            for passage in self._holding(self._analyzer.terms(name), "title", 2 * _RARE).values():
                if passage.source_id and name.casefold() in passage.aliases.casefold().split("\n"):
                    yield passage.source_id

    def _best_of_page(self, source_id: int, heading: str) -> int | None:
        view = self._view
        outline = [each for each in passages.headings(view.db, source_id, _PAGE_PASSAGES) if view.eligible[each[0]]]
        under_heading = [row for row, name in outline if heading and slug(name or "") == slug(heading)]
        rows = under_heading or [row for row, _ in outline]
        return rows[int(np.argmax(self._likeness(rows)))] if rows else None

    def _by_names(self, seed: Passage) -> Iterator[Tie]:
        for name in names_in(seed.text)[:_NAMES_PER_SEED]:
            terms = self._analyzer.terms(name)
            if not terms or all(self._view.keyword.doc_freq("body", term) > _RARE for term in terms):
                continue
            for other in self._holding(terms, "body", _RARE).values():
                # A file's own passages share its names as a matter of course.
                if name not in other.text or (other.kind == "document" and other.thread == seed.thread):
                    continue
                is_later = other.kind != "document" and (other.created_at, other.position) > _when(seed)
                # Ranking has already weighed a name that the question holds.
                if is_later or not set(terms) <= set(self._question.terms):
                    yield Tie(other.row, seed.row, _LATER_TURN if is_later else _SHARED_NAME, f"shares {name}")

    def _holding(self, terms: Sequence[str], field: str, most: int) -> dict[int, Passage]:
        if not terms:
            return {}
        query: Query = BooleanQuery(tuple(BooleanClause(Occur.MUST, TermQuery(field, t)) for t in dict.fromkeys(terms)))
        return self._view.passages(self._view.best_by_keyword(query, most)[0].tolist())

    def _likeness(self, rows: list[int]) -> list[float]:
        """To the question, from 0 to about 1."""
        view, question, wanted = self._view, self._question, np.array(rows, np.int64)
        if question.vector is not None:
            return list(np.einsum("ij,j->i", view.vectors(wanted), question.vector))
        present = view.keyword.frequencies("body", question.terms, view.documents(wanted)) > 0
        return list(present.sum(axis=0) / max(1, len(question.terms)))


def _folders_shared(path: str, folder: str) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, path.split(os.sep), folder.split(os.sep))))


def _when(passage: Passage) -> tuple[float, int]:
    return passage.created_at, passage.position


def _links_to(text: str, page: SourceRow) -> bool:
    stem = file_stem(page.path).casefold()
    names = (link.target.rpartition("/")[2].casefold() for link in links_in(text))
    return any(stem in (name, file_stem(name)) for name in names)
