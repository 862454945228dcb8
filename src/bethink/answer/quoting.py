"""An answer without a language model: the sentences that best fit the question, with the neighbours that they need."""

from __future__ import annotations

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from bethink.answer.markers import without_lookalikes
from bethink.answer.sentences import overlaps, sentence_spans
from bethink.api.render import one_line
from bethink.api.types.answer import Citation, Mention
from bethink.api.types.recall import Hit
from bethink.core.errors import ModelError
from bethink.core.vocabulary import FUNCTION_WORDS
from bethink.lexical import Analyzer
from bethink.models import Reranker

log = logging.getLogger(__name__)

_MOST_CHARACTERS = 1100  # of all quotes, with their marks
_FUNCTION_WORDS = " ".join(FUNCTION_WORDS)
_MARKS = 7  # characters around each
_FAMILIAR = 0.5
# A sentence's points: for the reranker's score, or else for its share of the best overlap; less for a later place.
_PER_SCORE, _FOR_BEST_OVERLAP, _PER_HIT_DOWN, _PER_SENTENCE_DOWN = 0.16, 3.0, 0.58, 0.34
_WIDEST_MARGIN = 4.0  # points behind the best. The surer the best hit is, the fewer others are quoted.
_ASKS_FOR_AN_ACCOUNT = re.compile(
    r"\b(?:why|how (?:come|did|do|does|can|was)|reason|cause|fix|fixed)\b|为什么|怎么", re.IGNORECASE
)
_GIVES_A_REASON = re.compile(r"\b(?:because|so that|due to|as\b(?! an?\b))|因为", re.IGNORECASE)
_REFERS_BACK = re.compile(r"\W*(?:it|its|this|that|they|their|he|she|his|her|so|because|therefore)\b", re.IGNORECASE)


@dataclass(eq=False)
class _Sentence:
    hit: int
    place: int
    start: int
    end: int
    text: str
    points: float = 0.0

    @property
    def asks(self) -> bool:
        return self.text.endswith(("?", "？"))


class Quoter:
    def __init__(self, question: str, analyzer: Analyzer, reranker: Reranker | None) -> None:
        self._question = question
        self._analyzer = analyzer
        self._reranker = reranker

    def scores(self, texts: list[str]) -> list[float] | None:
        """The reranker's, if there is one that can read the question."""
        try:
            if self._reranker and getattr(self._reranker, "familiarity", lambda _: 1.0)(self._question) >= _FAMILIAR:
                return [float(score) for score in self._reranker.score(self._question, texts)]
        except ModelError as error:
            log.warning("choosing sentences by their words alone: %s", error)
            self._reranker = None
        return None

    def answer(self, preface: str, hits: Sequence[Hit]) -> tuple[str, tuple[Citation, ...]]:
        """A line for each quote, under the preface. Passages are numbered as they are quoted."""
        text, citations = f"{preface}\n", []
        chosen = self._chosen(hits)
        for number, at in enumerate(dict.fromkeys(each.hit for each in chosen), 1):
            mentions = []
            for run in _runs([each for each in chosen if each.hit == at]):
                quote = hits[at].content[run[0].start : run[-1].end]
                text += f"\n“{one_line(without_lookalikes(quote))}” "
                mentions.append(Mention(len(text), quote))
                text += f"[{number}]" + " (may be outdated)" * bool(hits[at].outdated_by)
            citations.append(Citation(number, hits[at], tuple(mentions)))
        return text, tuple(citations)

    def _chosen(self, hits: Sequence[Hit]) -> list[_Sentence]:
        """The best first, but what is outdated after the rest."""
        by_hit = [
            [_Sentence(at, place, *span, hit.content[slice(*span)]) for place, span in enumerate(sentence_spans(hit))]
            for at, hit in enumerate(hits)
        ]
        ranked = self._ranked(hits, by_hit)
        least = ranked[0].points - _WIDEST_MARGIN * (1 - hits[ranked[0].hit].confidence) ** 2
        chosen: dict[str, _Sentence] = {}
        room = _MOST_CHARACTERS
        for sentence in (each for each in ranked if each.points >= least):
            is_best = not chosen
            for each in [sentence, *self._needed_with(sentence, by_hit[sentence.hit], is_best=is_best)]:
                if each.text not in chosen and (len(each.text) + _MARKS <= room or not chosen):
                    chosen[each.text] = each
                    room -= len(each.text) + _MARKS
        return sorted(chosen.values(), key=lambda each: bool(hits[each.hit].outdated_by))

    def _ranked(self, hits: Sequence[Hit], by_hit: list[list[_Sentence]]) -> list[_Sentence]:
        every = [sentence for sentences in by_hit for sentence in sentences]
        texts = [each.text for each in every]
        if (scores := self.scores(texts)) is not None:
            fits = [_PER_SCORE * score for score in scores]
        else:
            shared = overlaps(self._question, texts, self._analyzer)
            fits = [_FOR_BEST_OVERLAP * each / (max(shared) or 1) for each in shared]
        for each, fit in zip(every, fits, strict=True):
            each.points = fit - _PER_HIT_DOWN * math.log(each.hit + 1) - _PER_SENTENCE_DOWN * math.log(each.place + 1)
        # What echoes the question matches it best and answers nothing. What follows it does.
        for sentences in by_hit:
            for echo, reply in pairwise(sentences):
                if echo.asks:
                    reply.points = max(reply.points, echo.points)
        # So does the report of a trouble, where the question is how that ended.
        for at in range(len(hits)) if _ASKS_FOR_AN_ACCOUNT.search(self._question) else ():
            if (later := _conclusion_of(hits[at], hits)) is not None:
                best = max(by_hit[later], key=lambda each: each.points)
                best.points = max(each.points for each in [best, *by_hit[at]])
        return sorted([each for each in every if not each.asks] or every, key=lambda each: -each.points)

    def _needed_with(self, sentence: _Sentence, among: list[_Sentence], *, is_best: bool) -> list[_Sentence]:
        before, after = among[: sentence.place][-1:], among[sentence.place + 1 :][:1]
        leaves_open = _ASKS_FOR_AN_ACCOUNT.search(self._question) and not _GIVES_A_REASON.search(sentence.text)
        lacking = set(self._analyzer.terms(self._question)) - set(
            self._analyzer.terms(" ".join([sentence.text, *(each.text for each in before), _FUNCTION_WORDS]))
        )
        goes_on = any(lacking.intersection(self._analyzer.terms(each.text)) for each in after)
        wanted = after if sentence.text.endswith((":", "：")) or (is_best and (leaves_open or goes_on)) else []
        if is_best and _REFERS_BACK.match(sentence.text):
            wanted += before
        return [each for each in wanted if not each.asks]


def _conclusion_of(trouble: Hit, hits: Sequence[Hit]) -> int | None:
    """Which of the hits has the assistant's next words after a request or an error."""
    where = trouble.provenance
    after = [
        (each.provenance.record or 0, at)
        for at, each in enumerate(hits)
        if (each.provenance.session, each.provenance.role) == (where.session, "assistant")
        and (each.provenance.record or 0) > (where.record or 0)
    ]
    return min(after)[1] if after and where.role in ("owner", "error") else None


def _runs(chosen: list[_Sentence]) -> list[list[_Sentence]]:
    """One passage's sentences, with those that stand together joined. The run with the first of them comes first."""
    in_order = enumerate(sorted(chosen, key=lambda each: each.place))
    runs = [[each for _, each in run] for _, run in groupby(in_order, key=lambda pair: pair[1].place - pair[0])]
    return sorted(runs, key=lambda run: chosen[0] not in run)
