"""Orders the candidates of keyword and vector search.

An agent's work, other conversations, and documents and notes are each compared among themselves, by signals of their
own. The lists are then merged by how sure a hit the best of each is.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bethink.api.types.recall import FoundBy
from bethink.config import RecallConfig
from bethink.core import turns
from bethink.core.errors import ConfigError, ModelError
from bethink.core.records import embedded_text
from bethink.models import Reranker, is_remote
from bethink.recall import weights
from bethink.recall.candidates import SearchRows, Sort, pools, search
from bethink.recall.confidence import chance, grounds_of, log_odds, total
from bethink.recall.evidence import Evidence, Values
from bethink.recall.question import Question
from bethink.recall.signals import signals_of
from bethink.recall.subject import Subject
from bethink.store.search.view import View

_FOUND_BY: tuple[FoundBy, ...] = ("context", "keyword", "vector", "hybrid")
_RRF_K = 60
_PLACES_SPREAD = 12
_SOME_HOURS = 6 * 3600
_SCORE_SCALE = 5  # the points that make a score of 0.75


class _Scored(NamedTuple):
    """One pool's scores, and what they were made from."""

    evidence: Evidence
    signals: dict[str, Values]
    weights: dict[str, float]
    points: Values  # the weighted sum, shifted so that pools can be compared
    confidence: Values


@dataclass(slots=True)
class Ranked:
    row: int
    score: float  # from 0 to 1; orders the hits of one response
    confidence: float  # how likely it is to answer the question
    source: FoundBy
    sort: Sort | None = None  # of its pool
    _origin: tuple[_Scored, int] | None = field(default=None, repr=False)
    _later_scores: dict[str, float] = field(default_factory=dict, repr=False)

    @property
    def matched_row(self) -> int:
        """That of the passage which has the question's words: for a fix, the error that it followed."""
        if self._origin is None:
            return self.row
        evidence, place = self._origin[0].evidence, self._origin[1]
        return int(evidence.pool.rows[evidence.troubles[place]]) if evidence.troubles[place] >= 0 else self.row

    def explanation(self) -> dict[str, Any]:
        told = _explained(*self._origin) if self._origin else {}
        return told | _rounded(self._later_scores | {"final_score": self.score})


def rank(
    question: Question,
    subject: Subject,
    view: View,
    config: RecallConfig,
    reranker: Reranker | None = None,
    only: Callable[[Evidence], bool] | None = None,
) -> list[Ranked]:
    """Eligible passages, best first. `only` says which pools are worth scoring."""
    _check_signal_names(config.signals_off)
    found, gathered = gather(question, subject, view, config)
    scored = [_scored(evidence, config.signals_off) for evidence in filter(only, gathered)]
    ranked = [hit for each in scored for hit in _hits(each, found)]
    if config.fusion == "rrf":
        ranked = _fused_by_rank(ranked, found, question.familiarity)
    ranked.sort(key=lambda each: -each.score)
    if reranker:
        ranked[: config.rerank_top] = _reranked(question, view, ranked[: config.rerank_top], reranker)
    return ranked


def gather(question: Question, subject: Subject, view: View, config: RecallConfig) -> tuple[SearchRows, list[Evidence]]:
    found = search(question, view, config.candidates, () if "date" in config.signals_off else subject.periods)
    return found, [Evidence(question, subject, pool) for pool in pools(view, found, subject.terms)]


def _check_signal_names(names: Sequence[str]) -> None:
    known = weights.TURNS | weights.WORK | weights.DOCUMENTS
    if unknown := set(names) - known.keys():
        raise ConfigError(f"recall.signals_off names {min(unknown)!r}: the signals are {', '.join(known)}")


def _scored(evidence: Evidence, switched_off: Sequence[str]) -> _Scored:
    fitted = weights.BY_SORT[evidence.pool.sort]
    used = {name: 0.0 if name in switched_off else weight for name, weight in fitted.items()}
    signals = signals_of(evidence)
    score = np.where(evidence.pool.may_be_hit, total(signals, used), -np.inf)
    best = score.argmax()
    behind = np.minimum(score[best] - score, 1000)
    grounds = grounds_of(evidence, behind)
    confidence = chance(grounds, evidence.reliance)
    # A turn's confidence is lower only because judges pick one turn of several, and a whole document.
    odds = log_odds(grounds | {"turn": 0 * behind}, evidence.reliance)[best]
    # An exact identifier settles which pool is meant, and a speaker's name suggests it.
    lead = (odds + used["identifier"] * signals["identifier"][best]) / -weights.CONFIDENCE["behind"]
    lead += used.get("speaker", 0) * evidence.speaker[best]
    if used.get("latest") and not evidence.question.is_about_the_past:
        behind = _spread_over_time(behind, evidence.pool.times)
    return _Scored(evidence, signals, used, lead - behind, confidence)


def _spread_over_time(behind: Values, times: Values) -> Values:
    """One day's long discussion would fill every place, and hide the few words that later overturned it."""
    behind, is_open = behind.copy(), np.ones(len(behind), np.bool_)
    for _ in range(min(_PLACES_SPREAD, len(behind))):
        taken = np.where(is_open, behind, np.inf).argmin()
        is_open[taken] = False
        behind += is_open * weights.SAME_HOURS * np.exp(-np.minimum(np.abs(times - times[taken]) / _SOME_HOURS, 50))
    return behind


def _hits(scored: _Scored, found: SearchRows) -> list[Ranked]:
    pool = scored.evidence.pool
    by_words = pool.among(found.by_keyword.tolist()) | scored.evidence.holds.any(axis=1)
    sources = by_words + 2 * pool.among(found.by_vector.tolist())
    places = pool.newest_first(pool.may_be_hit & (by_words | scored.evidence.is_related))
    columns = (places, pool.rows[places], scored.points[places], scored.confidence[places], sources[places])
    return [
        Ranked(row, _squashed(points), confidence, _FOUND_BY[source], pool.sort, (scored, place))
        for place, row, points, confidence, source in zip(*(column.tolist() for column in columns), strict=True)
    ]


def _squashed(points: float) -> float:
    """From 0 to 1. Unlike the logistic curve it keeps hits apart, in four decimals, far from its middle."""
    return 0.5 + math.atan(points / _SCORE_SCALE) / math.pi


def points_of(score: float) -> float:
    return _SCORE_SCALE * math.tan((score - 0.5) * math.pi)


def _fused_by_rank(ranked: list[Ranked], found: SearchRows, familiarity: float) -> list[Ranked]:
    sums: dict[int, float] = {}
    for rows, weight in ((found.by_keyword, 1.0), (found.by_vector, familiarity)):
        for place, row in enumerate(rows.tolist(), 1):
            sums[row] = sums.get(row, 0) + weight / (_RRF_K + place)
    kept = [each for each in ranked if each.row in sums]
    for each in kept:
        each._later_scores["rrf_score"] = sums[each.row]
        each.score = sums[each.row] * (_RRF_K + 1) / 2
    return kept


def _reranked(question: Question, view: View, head: list[Ranked], reranker: Reranker) -> list[Ranked]:
    """Blended with the first score, which knows of speakers, dates and neighbours where the reranker does not."""
    if not head:
        return head
    passages = view.passages([each.row for each in head])
    has_secrets = any(each.labels.is_secret for each in passages.values())
    if (question.is_secret or has_secrets) and is_remote(reranker):
        raise ModelError(f"{'this session' if question.is_secret else 'a hit'} is secret, and the reranker is remote")
    texts = [embedded_text(each.context, each.who, each.text) for each in passages.values()]
    with turns.aside():
        scores = np.asarray(reranker.score(question.text, texts), np.float64)
    if scores.shape != (len(head),) or not np.isfinite(scores).all():
        raise ModelError(f"the reranker did not return one finite score for each of {len(head)} texts")
    weight = weights.RERANKER * getattr(reranker, "familiarity", lambda _: 1.0)(question.text)
    # No hit loses points, so all of them stay ahead of those that were not read.
    gains = weight * (scores - scores.min()) / (scores.std() or 1)
    for each, score, gain in zip(head, scores.tolist(), gains.tolist(), strict=True):
        each._later_scores["rerank_score"] = score
        each.score = _squashed(points_of(min(each.score, 0.9999)) + gain)
    return sorted(head, key=lambda each: -each.score)


def _explained(scored: _Scored, place: int) -> dict[str, Any]:
    evidence = scored.evidence
    view, row = evidence.pool.view, evidence.pool.rows[place : place + 1]
    scores = {"bm25_score": view.keyword.scores(evidence.question.query, view.documents(row))[0]}
    if evidence.question.vector is not None and view.has_vector(row)[0]:
        scores["vector_score"] = evidence.cosines[place]
    signals = _rounded({name: scored.signals[name][place] for name in scored.weights})
    return {**_rounded(scores), "signals": signals, "weights": scored.weights}


def _rounded(values: Mapping[str, Any]) -> dict[str, float]:
    return {name: round(float(value), 4) for name, value in values.items()}
