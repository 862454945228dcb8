"""Chooses the supplementary hits: passages tied to the best hits, and the neighbours that make a hit readable."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from bethink.api.types.recall import FoundBy
from bethink.core.records import Passage
from bethink.recall.graph import Graph
from bethink.recall.ranking import Ranked
from bethink.store.search.view import View
from bethink.store.tables import passages

_SEEDS = 3
_MOST_TIED = 3
_SHORT_TURN = 120  # characters; less than this seldom says what it is about
_SCORE_SHARE = 0.5


class Supplement(NamedTuple):
    ranked: Ranked
    supports: int  # the primary hit's row
    reason: str

    @property
    def is_neighbour(self) -> bool:
        return self.ranked.source == "context"


def supplements(
    view: View, graph: Graph, ranked: Sequence[Ranked], primary: Mapping[int, Passage], *, expand: bool
) -> list[Supplement]:
    """`primary` is in order, the best first."""
    by_row = {each.row: each for each in ranked}
    chosen: dict[int, Supplement] = {}

    def choose(row: int, seed: int, source: FoundBy, reason: str) -> None:
        if row not in primary and row not in chosen:
            confidence = by_row[row].confidence if row in by_row else 0.0
            chosen[row] = Supplement(Ranked(row, by_row[seed].score * _SCORE_SHARE, confidence, source), seed, reason)

    seeds = list(primary.values())[:_SEEDS]
    for passage in primary.values() if expand else seeds:
        if (row := passages.table_head(view.db, passage)) is not None and view.eligible[row]:
            choose(row, passage.row, "context", "columns")
    for passage in primary.values() if expand else seeds:
        wanted = [offset for offset in (-1, 1) if expand or _needs(passage, offset)]
        for row, offset in neighbours(view, passage, 1) if wanted else ():
            if offset in wanted:
                choose(row, passage.row, "context", "before" if offset < 0 else "after")
    for tie in graph.walk(seeds, {**primary, **view.passages(list(chosen))}, _MOST_TIED):
        choose(tie.row, tie.seed, "graph", tie.reason)
    return list(chosen.values())


def neighbours(view: View, passage: Passage, radius: int) -> Iterator[tuple[int, int]]:
    """The eligible rows around a passage, in order, each with how far before (negative) or after it stands."""
    stretch = passage.thread or 0, passage.position - radius, passage.position + radius
    for _, position, _, row in sorted(view.places_within([stretch])):
        if row != passage.row and view.eligible[row]:
            yield row, position - passage.position


def _needs(passage: Passage, offset: int) -> bool:
    """A short turn needs the one that it answers, and a question its answer."""
    if passage.kind != "turn":
        return False
    return len(passage.text) < _SHORT_TURN if offset < 0 else passage.text.rstrip().endswith(("?", "？"))
