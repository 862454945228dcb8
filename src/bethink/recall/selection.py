"""Chooses the primary hits among all that was ranked: each thing once, and its present state before its past."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bethink.core.records import Passage
from bethink.recall.question import Question
from bethink.recall.ranking import Ranked, points_of
from bethink.recall.statements import Statement
from bethink.recall.subject import Subject
from bethink.store.database import batches
from bethink.store.search.view import View

_COMPARED = 12  # of the best hits, whatever the limit, so that a smaller limit gives the start of the same list
_MOST_POINTS_BEHIND = 3.5  # A later passage that matches far worse is about something else.
_SAME_SUBJECT = 0.9  # on the model's scale, where 1 is the likeness of a question and its answer


@dataclass
class Chosen:
    ranked: Ranked
    passage: Passage
    copies: list[Passage] = field(default_factory=list)  # near-copies that it stands for
    outdated_by: str | None = None  # a later passage's id


class Selector:
    def __init__(self, view: View, question: Question, subject: Subject) -> None:
        self._view = view
        self._question = question
        self._is_about_now = not question.is_about_the_past
        self._analyzer, self._weights = subject.analyzer, subject.telling
        self._statements: dict[int, Statement] = {}

    def choose(self, ranked: Sequence[Ranked], limit: int) -> list[Chosen]:
        chosen = self._distinct(ranked, max(limit, _COMPARED))
        chosen[:_COMPARED] = self._present_first(chosen[:_COMPARED])
        return chosen[:limit]

    def _distinct(self, ranked: Sequence[Ranked], count: int) -> list[Chosen]:
        chosen: list[Chosen] = []
        for batch in batches(ranked, count + count // 2):
            found = self._view.passages([each.row for each in batch])
            for each in batch:
                statement = self._statements[each.row] = Statement(found[each.row], self._analyzer, self._weights)
                if kept := next((one for one in chosen if statement.repeats(self._statements[one.ranked.row])), None):
                    kept.copies.append(statement.passage)
                    if self._is_about_now and statement.can_stand_for(self._statements[kept.ranked.row]):
                        kept.copies[-1], kept.passage = kept.passage, statement.passage
                        kept.ranked = replace(each, score=kept.ranked.score)
                elif len(chosen) < count:
                    chosen.append(Chosen(each, statement.passage))
                else:
                    return chosen
        return chosen

    def _present_first(self, chosen: list[Chosen]) -> list[Chosen]:
        likeness = self._likeness(chosen)
        order: list[int] = []
        for at, hit in enumerate(chosen):
            outdated = [other for other in order if self._outdates(hit, chosen[other], likeness[at, other])]
            newer = [other for other in order if self._outdates(chosen[other], hit, likeness[at, other])]
            for other in outdated:
                chosen[other].outdated_by = chosen[other].outdated_by or hit.passage.id
            hit.outdated_by = chosen[newer[0]].passage.id if newer else None
            if outdated and self._is_about_now:
                order.insert(max([order.index(outdated[0]), *(order.index(other) + 1 for other in newer)]), at)
            else:
                order.append(at)
        # Each place keeps its score, so that scores still fall from hit to hit.
        scores = [each.ranked.score for each in chosen]
        return [
            replace(chosen[at], ranked=replace(chosen[at].ranked, score=score))
            for at, score in zip(order, scores, strict=True)
        ]

    def _outdates(self, later: Chosen, earlier: Chosen, likeness: float) -> bool:
        new, old = self._statements[later.ranked.row], self._statements[earlier.ranked.row]
        if not new.may_follow(old):
            return False
        if later.ranked.sort == earlier.ranked.sort == "work":
            if not self._is_about_now:  # Nearly all work tells of some change, often the one asked about.
                return False
            # Work on one thing is told in too many ways for sentences to be compared.
            behind = points_of(earlier.ranked.score) - points_of(later.ranked.score)
            if likeness >= _SAME_SUBJECT and behind <= _MOST_POINTS_BEHIND and new.reports_later_change(old):
                return True
        return new.contradicts(old)

    def _likeness(self, chosen: list[Chosen]) -> np.ndarray:
        if self._question.vector is None or not chosen:
            return np.zeros((len(chosen), len(chosen)))
        vectors = self._view.vectors(np.array([each.ranked.row for each in chosen], np.int64))
        unrelated, related = self._question.cosine_scale
        return np.asarray((np.einsum("ik,jk->ij", vectors, vectors) - unrelated) / (related - unrelated))
