"""Indexes a judged set in a scratch workspace, and scores recall with each ranking signal switched off in turn."""

from __future__ import annotations

import tempfile
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from bethink.api.types.recall import Hit
from bethink.api.types.sync import Progress
from bethink.core.errors import InvalidRequestError
from bethink.engine import Engine
from bethink.eval.scratch import ScratchEngines, add, require_indexed
from bethink.eval.sets import Corpus, JudgedQuestion, read_judged_sets
from bethink.evaluation import mean_reciprocal_rank, ndcg_at_k, precision_at_k, recall_at_k
from bethink.recall import weights
from bethink.recall.request import MOST_HITS

_PASSAGES_PER_DOCUMENT = 3  # asked for, so that k different documents are likely among them


class Scores(NamedTuple):
    precision: float
    recall: float
    mrr: float
    ndcg: float


@dataclass(frozen=True)
class GraphEffect:
    """Recall on the questions that have several answers."""

    questions: int
    primary: float
    with_graph: float
    with_more_primary: float  # as many more primary hits as the graph added


@dataclass(frozen=True)
class Report:
    questions: int
    k: int
    variants: dict[str, Scores]  # the first is the settings as they are
    graph: GraphEffect | None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"variants": {name: scores._asdict() for name, scores in self.variants.items()}}


class Measurement(ScratchEngines):
    def run(self, path: Path, *, k: int = 10, ablate: bool = True, rerank: bool = False) -> Report:
        if not 1 <= k <= MOST_HITS:
            raise InvalidRequestError(f"k must be from 1 to {MOST_HITS}, not {k}")
        sets = read_judged_sets(path)
        signals = [name for each in sets for name in (weights.TURNS if each.is_conversation else weights.DOCUMENTS)]
        variants = self.variants(signals, ablate=ablate, rerank=rerank)
        questions = sum(len(judged.questions) for judged in sets)
        scores: dict[str, list[Scores]] = defaultdict(list)
        effects: list[tuple[float, ...]] = []
        for judged in sets:
            with tempfile.TemporaryDirectory(prefix="bethink-eval-") as scratch:
                workspace, corpus = Path(scratch, "workspace"), judged.lay_out(Path(scratch, "documents"))
                with self.open(workspace) as engine:
                    require_indexed(engine, add(engine, corpus.path, self._on_progress))
                for variant in variants:
                    with self.open(workspace, variant) as engine:
                        for question in judged.questions:
                            scores[variant.name].append(_score(engine, corpus, question, k, variant.rerank))
                            self._on_progress(
                                Progress("asking", sum(map(len, scores.values())), questions * len(variants))
                            )
                if ablate and judged.is_conversation:
                    with self.open(workspace) as engine:
                        effects += (_graph_effect(engine, corpus, q, k) for q in judged.questions if len(q.grades) > 1)
        means = {name: Scores(*_means(rows)) for name, rows in scores.items()}
        return Report(questions, k, means, GraphEffect(len(effects), *_means(effects)) if effects else None)


def _score(engine: Engine, corpus: Corpus, question: JudgedQuestion, k: int, rerank: bool) -> Scores:
    relevant = set(question.grades)
    limit = min(k * _PASSAGES_PER_DOCUMENT, MOST_HITS) if corpus.ids_by_file else k
    ranked = _ids(corpus, engine.recall(question.text, limit, rerank=rerank).primary)[:k]
    return Scores(
        precision_at_k(ranked, relevant, k),
        recall_at_k(ranked, relevant, k),
        mean_reciprocal_rank([ranked], [relevant]),
        ndcg_at_k(ranked, question.grades, k, gain="linear"),
    )


def _graph_effect(engine: Engine, corpus: Corpus, question: JudgedQuestion, k: int) -> tuple[float, ...]:
    found = engine.recall(question.text, k)
    tied = [hit for hit in found.results if hit.source == "graph"]
    more = engine.recall(question.text, min(k + len(tied), MOST_HITS)).primary if tied else found.primary
    choices = (found.primary, found.primary + tied, more)
    return tuple(recall_at_k(_ids(corpus, hits), set(question.grades), len(hits) or 1) for hits in choices)


def _ids(corpus: Corpus, hits: list[Hit]) -> list[str]:
    """A document stands at the rank of its best passage."""
    return list(dict.fromkeys(map(corpus.id_of, hits)))


def _means(rows: list[Any]) -> list[float]:
    return [round(fmean(column), 4) for column in zip(*rows, strict=True)]
