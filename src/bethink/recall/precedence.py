"""Puts first what holds here and now: then other projects' hits, then what the owner marked, and notes' history."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate

from bethink.core.projects import Project
from bethink.core.records import Passage
from bethink.recall.ranking import Ranked
from bethink.recall.selection import Chosen
from bethink.recall.weights import WORTH_SHOWING
from bethink.store.search.filters import Filter, matching_rows
from bethink.store.search.view import View
from bethink.store.tables import passages

Found = tuple[list[Ranked], list[Chosen]]

_FEWEST_CHECKED = 24  # A hit this far down can still fold or outdate one that is shown.
_LESSER_SHARE = 3  # One place in so many is kept for lesser hits, if they match that well.


def in_order_of_precedence(search: Callable[[View], Found], view: View, home: Project, limit: int) -> Found:
    """What comes first is searched by itself, so that no lesser hit can stand for it or outdate it."""
    ranked, overall = search(view)
    rows = list({each.row for each in ranked[:_FEWEST_CHECKED]} | {each.passage.row for each in overall})
    preferred = Filter(given_in=home or None, current_only=True)
    first = set(matching_rows(view.db, preferred, rows))
    if len(first) == len(rows):
        return ranked, overall
    narrowed = replace(view.filter, given_in=preferred.given_in, current_only=True)
    _, own = search(view.narrowed(narrowed, view.constraint))
    lesser = [each for each in overall if each.passage.row not in first]
    shown = {each.passage.row for each in overall}
    own = [each for each in own if each.passage.row in shown or each.ranked.confidence >= WORTH_SHOWING]

    successors = {old.passage.row: new for old in lesser if (new := _latest_version(view, old.passage))}
    for old in reversed(lesser):
        if new := successors.get(old.passage.row):
            _lift(own if matching_rows(view.db, preferred, [new.row]) else lesser, new, old.ranked)
    current = set(matching_rows(view.db, Filter(current_only=True), [each.passage.row for each in lesser]))
    lesser.sort(key=lambda each: _rank_among_lesser(each.passage, current))
    chosen = (own[: limit - min(len(lesser), limit // _LESSER_SHARE)] + lesser)[:limit]
    kept = {each.passage.row for each in chosen}
    chosen = [each for each in chosen if successors.get(each.passage.row, each.passage).row in kept]
    scores = accumulate((each.ranked.score for each in chosen), min)  # They still fall from hit to hit.
    return ranked, [
        replace(each, ranked=replace(each.ranked, score=score)) for each, score in zip(chosen, scores, strict=True)
    ]


def _rank_among_lesser(passage: Passage, current: set[int]) -> tuple[bool, int]:
    """History comes last, the latest note first, and so each after its successor."""
    return passage.row not in current, 0 if passage.status == "current" else 2**62 - passage.position


def _latest_version(view: View, note: Passage) -> Passage | None:
    """The note that holds in its place now, if the request may be given that."""
    seen = {note.id}
    while note.superseded_by and note.superseded_by not in seen:
        seen.add(note.superseded_by)
        found = view.passages(list(passages.rows_by_id(view.db, [note.superseded_by]).values()))
        if not found:
            return None
        (note,) = found.values()
    return note if len(seen) > 1 and note.status == "current" and view.eligible[note.row] else None


def _lift(chosen: list[Chosen], new: Passage, old: Ranked) -> None:
    """A question that finds a superseded note is about its successor, whatever words that uses."""
    present = next((each for each in chosen if each.passage.row == new.row), None)
    if present and present.ranked.score >= old.score:
        return
    chosen[:] = [each for each in chosen if each is not present]
    ranked = replace(present.ranked, score=old.score) if present else replace(old, row=new.row, source="graph")
    chosen.insert(_place_for(chosen, old.score), Chosen(ranked, new))


def _place_for(chosen: Sequence[Chosen], score: float) -> int:
    return next((at for at, each in enumerate(chosen) if each.ranked.score <= score), len(chosen))
