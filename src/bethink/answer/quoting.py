"""An answer without a language model: the sentences that best fit the question."""

from __future__ import annotations

import logging
from collections.abc import Sequence

from bethink.answer.markers import without_lookalikes
from bethink.answer.response import Citation, Mention
from bethink.answer.sentences import overlaps, sentences
from bethink.errors import ModelError
from bethink.lexical import Analyzer
from bethink.models import Reranker
from bethink.recall.render import one_line
from bethink.recall.response import Hit

log = logging.getLogger(__name__)

# From the best passage, the second and the third. The sentence that names a subject is often not the one that answers.
_SENTENCES_TAKEN = (2, 1, 1)
_SHARE_OF_BEST_CONFIDENCE = 0.5  # Beside a clear answer, a far weaker one only distracts.
_FAMILIAR = 0.5


class Quoter:
    def __init__(self, question: str, analyzer: Analyzer, reranker: Reranker | None) -> None:
        self._question = question
        self._analyzer = analyzer
        self._reranker = reranker

    def answer(self, preface: str, hits: Sequence[Hit]) -> tuple[str, tuple[Citation, ...]]:
        """A line for each quote, under the preface. Passages are numbered as they are quoted."""
        text, citations = f"{preface}\n", []
        for number, (hit, quotes) in enumerate(self._best(hits), 1):
            mentions = []
            for quote in quotes:
                text += f"\n“{one_line(without_lookalikes(quote))}” "
                mentions.append(Mention(len(text), quote))
                text += f"[{number}]"
            citations.append(Citation(number, hit, tuple(mentions)))
        return text, tuple(citations)

    def _best(self, hits: Sequence[Hit]) -> list[tuple[Hit, list[str]]]:
        # What echoes the question matches it best, and answers nothing.
        stating = [(hit, [each for each in sentences(hit) if not each.endswith(("?", "？"))]) for hit in hits]
        usable = [(hit, found) for hit, found in stating if found] or [(hit, sentences(hit)) for hit in hits]
        least = max(hit.confidence for hit, _ in usable) * _SHARE_OF_BEST_CONFIDENCE
        chosen: list[tuple[Hit, list[str]]] = []
        for hit, found in usable:
            new = [each for each in dict.fromkeys(found) if not any(each in quotes for _, quotes in chosen)]
            if new and hit.confidence >= least and len(chosen) < len(_SENTENCES_TAKEN):
                chosen.append((hit, self._ranked(new)[: _SENTENCES_TAKEN[len(chosen)]]))
        return chosen

    def _ranked(self, candidates: list[str]) -> list[str]:
        scores = dict(zip(candidates, self._scores(candidates), strict=True))
        return sorted(candidates, key=scores.__getitem__, reverse=True)

    def _scores(self, candidates: list[str]) -> list[float]:
        try:
            if self._reranker and getattr(self._reranker, "familiarity", lambda _: 1.0)(self._question) >= _FAMILIAR:
                return [float(score) for score in self._reranker.score(self._question, candidates)]
        except ModelError as error:
            log.warning("choosing sentences by their words alone: %s", error)
            self._reranker = None
        return overlaps(self._question, candidates, self._analyzer)
