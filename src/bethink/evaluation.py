"""Ranking metrics. An empty case scores 0; a ranking that repeats an id is refused with a ValueError."""

import math
from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral, Real
from typing import Literal, TypeVar

__all__ = ["mean_reciprocal_rank", "ndcg_at_k", "precision_at_k", "recall_at_k"]

_Id = TypeVar("_Id", bound=Hashable)


def precision_at_k(ranked: Iterable[_Id], relevant: Iterable[_Id], k: int) -> float:
    """The share of the first `k` places that hold a relevant id. A place left empty counts as a miss."""
    found = set(_first(ranked, k)).intersection(relevant)
    return len(found) / k if k else 0.0


def recall_at_k(ranked: Iterable[_Id], relevant: Iterable[_Id], k: int) -> float:
    """The share of the relevant ids that are among the first `k`."""
    top, wanted = _first(ranked, k), set(relevant)
    return len(wanted.intersection(top)) / len(wanted) if wanted else 0.0


def mean_reciprocal_rank(rankings: Iterable[Iterable[_Id]], relevants: Iterable[Iterable[_Id]]) -> float:
    """The mean, over queries, of one over the rank of the first relevant id; 0 for a query that found none."""
    ranked_lists, wanted_sets = list(map(_distinct, rankings)), list(map(set, relevants))
    if len(ranked_lists) != len(wanted_sets):
        raise ValueError(f"there are {len(ranked_lists)} rankings but {len(wanted_sets)} sets of relevant ids")
    reciprocals = [
        next((1 / rank for rank, item in enumerate(ranked, 1) if item in wanted), 0.0)
        for ranked, wanted in zip(ranked_lists, wanted_sets, strict=True)
    ]
    return math.fsum(reciprocals) / len(reciprocals) if reciprocals else 0.0


def ndcg_at_k(
    ranked: Iterable[_Id],
    grades: Mapping[_Id, float],
    k: int,
    *,
    gain: Literal["exponential", "linear"] = "exponential",
) -> float:
    """Discounted gain of the first `k`, over that of the best order. Grade g gains 2**g - 1, or g if linear."""
    top, gains = _first(ranked, k), _relative_gains(grades, gain)
    ideal = _discounted(sorted(gains.values(), reverse=True)[:k])
    return _discounted(gains.get(item, 0.0) for item in top) / ideal if ideal else 0.0


def _relative_gains(grades: Mapping[_Id, float], gain: str) -> dict[_Id, float]:
    """Gains scaled by a common factor, which cancels, so that no grade is large enough to overflow."""
    if gain not in ("exponential", "linear"):
        raise ValueError(f"gain must be 'exponential' or 'linear', not {gain!r}")
    for item, grade in grades.items():
        if not isinstance(grade, int | float | Real) or not 0 <= grade < math.inf:
            raise ValueError(f"the grade of {item!r} must be finite and non-negative, not {grade!r}")
    best = float(max(grades.values(), default=0))
    if gain == "linear":
        return {item: float(grade) / (best or 1) for item, grade in grades.items()}
    return {item: 2 ** (float(grade) - best) - 2**-best for item, grade in grades.items()}


def _discounted(gains: Iterable[float]) -> float:
    return math.fsum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))


def _first(ranked: Iterable[_Id], k: int) -> list[_Id]:
    if isinstance(k, bool) or not isinstance(k, int | Integral) or k < 0:
        raise ValueError(f"k must be a non-negative integer, not {k!r}")
    return _distinct(ranked)[:k]


def _distinct(ranked: Iterable[_Id]) -> list[_Id]:
    seen: dict[_Id, None] = {}
    for item in ranked:
        if item in seen:
            raise ValueError(f"the ranking has a duplicate id: {item!r}")
        seen[item] = None
    return list(seen)
