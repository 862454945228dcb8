"""How likely a passage is to answer the question. The best of a bad lot ranks first, but gets little confidence."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from bethink.recall import weights
from bethink.recall.evidence import Evidence, Values, weighed

_INJECTION_ALLOWANCE = 0.2  # benchmarks/injection_quality.py shows what it lets in


def grounds_of(evidence: Evidence, behind: Values) -> dict[str, Values]:
    """`behind` is how far each passage's score is below the best of its pool. All else is about the passage alone."""
    pool, subject = evidence.pool, evidence.subject
    everywhere = np.ones(len(behind))
    # "Yes, go on" asks for nothing, however closely an earlier "yes, go on" matches it.
    asks_something = bool(subject.periods) or not subject.everyday.all()
    return {
        "base": everywhere,
        "turn": everywhere * (pool.sort == "chat"),
        "workspace_size": everywhere * math.log(pool.view.keyword.doc_count),
        "coverage": evidence.nearby_coverage * asks_something,
        "rare_words": np.sqrt(weighed(evidence.holds_nearby, evidence.term_weights * ~subject.everyday)),
        "similarity": evidence.nearby_similarity * asks_something,
        "date": evidence.date * pool.is_talk,
        "behind": behind,
    }


def log_odds(grounds: Mapping[str, Values], reliance: Values) -> Values:
    with_vectors, without = (total(grounds, each) for each in (weights.CONFIDENCE, weights.CONFIDENCE_BY_WORDS))
    return reliance * with_vectors + (1 - reliance) * without


def chance(grounds: Mapping[str, Values], reliance: Values) -> Values:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds(grounds, reliance) / 2))


def worth_injecting(reliance: Values) -> Values:
    """The bar for a line that is given unasked, which costs less than a wrong answer does.

    Few unrelated prompts come near `WORTH_SHOWING` where vectors take part. By words alone they do, so there it stays.
    """
    return weights.WORTH_SHOWING * (1 - _INJECTION_ALLOWANCE * reliance)


def total(values: Mapping[str, Values], weights: Mapping[str, float]) -> Values:
    return np.asarray(np.sum([weight * values[name] for name, weight in weights.items()], axis=0), np.float64)
