"""Orders the candidates of keyword and vector search."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bethink.config import RecallConfig
from bethink.models import Reranker
from bethink.recall.question import Question
from bethink.recall.response import FoundBy
from bethink.store.view import View


@dataclass(frozen=True)
class Ranked:
    row: int
    score: float  # from 0 to 1; orders the hits of one response
    confidence: float  # how likely it is to bear on the question, whatever else was found
    source: FoundBy
    signals: dict[str, float] = field(default_factory=dict)

    def explanation(self) -> dict[str, Any]:
        return {**self.signals, "final_score": self.score}


def rank(question: Question, view: View, config: RecallConfig, reranker: Reranker | None = None) -> list[Ranked]:
    """Eligible passages, best first."""
    by_keyword, _ = view.best_by_keyword(question.query, config.candidates)
    by_vector = by_keyword[:0] if question.vector is None else view.nearest(question.vector, config.candidates)[0]
    rows = np.union1d(by_keyword, by_vector)
    if not len(rows):
        return []
    bm25 = np.asarray(view.keyword.scores(question.query, view.documents(rows)))
    cosine = np.zeros(len(rows)) if question.vector is None else view.vectors(rows) @ question.vector
    fused = sum(weight * (x - x.mean()) / (x.std() or 1) for weight, x in ((0.3, bm25), (0.7, cosine)))
    scores = 1 / (1 + np.exp(-fused))
    ranked = []
    for row, score, words, meaning in zip(rows.tolist(), scores.tolist(), bm25.tolist(), cosine.tolist(), strict=True):
        source: FoundBy = "vector" if not words else "hybrid" if row in by_vector else "keyword"
        ranked.append(Ranked(row, score, score, source, {"bm25_score": words, "vector_score": meaning}))
    return sorted(ranked, key=lambda each: -each.score)
