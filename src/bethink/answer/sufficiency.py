"""Whether the best passages hold the fact that was asked for, or only its subject."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from bethink.api.types.recall import Hit
from bethink.core.records import embedded_text
from bethink.core.vocabulary import EVERYDAY
from bethink.lexical import Analyzer
from bethink.recall.weights import WORTH_SHOWING

_DETERMINERS = frozenset(("the", "our", "my", "your", "a", "an"))
_WORD_OR_STOP = re.compile(r"\w+(?:['’]s\b)?|[^\w\s]")
_LEAST_CONFIDENCE = WORTH_SHOWING / 3  # Below this, no score of the reranker's is believed.
# The reranker's score that the best passage needs, by the rarity of the rarest word that all passages lack.
_LOWEST_BAR, _HIGHEST_BAR = -9.0, 3.0
_RARITY_AT_ZERO, _BAR_SLOPE = 0.77, 23.0
_FOUND_NOWHERE = 0.999


def holds_the_fact(
    question: str, hits: Sequence[Hit], scores: Sequence[float] | None, rarity: Mapping[str, float], analyzer: Analyzer
) -> bool:
    """`scores` are the reranker's for the hits, if it could read them. `rarity` has the question's telling terms."""
    texts = [embedded_text(hit.provenance.heading or "", hit.who, hit.content) for hit in hits]
    missing = rarity.keys() - {term for text in texts for term in analyzer.terms(text)}
    if not hits or _asks_about_another(question, texts[0], {term: rarity[term] for term in missing}, analyzer):
        return False
    confidence = max(hit.confidence for hit in hits)
    if scores is None:
        return confidence >= WORTH_SHOWING
    bar = _BAR_SLOPE * (max((rarity[term] for term in missing), default=0) - _RARITY_AT_ZERO)
    return confidence >= _LEAST_CONFIDENCE and max(scores) >= min(max(bar, _LOWEST_BAR), _HIGHEST_BAR)


def _asks_about_another(question: str, best: str, missing: Mapping[str, float], analyzer: Analyzer) -> bool:
    """A name that is found nowhere, or "the production database" where the passage has only "the staging database"."""
    asked, told = _WORD_OR_STOP.findall(question), _WORD_OR_STOP.findall(best)
    for before, word, noun in zip(asked, asked[1:], [*asked[2:], ""], strict=False):
        terms = analyzer.terms(_bare(word))
        if not terms or not missing.keys() >= set(terms):
            continue
        is_name = word[0].isupper() and before[0].isalnum() and not question.istitle() and not question.isupper()
        if is_name and len(word) > 2 and missing[terms[0]] >= _FOUND_NOWHERE:
            return True
        if before.lower() in _DETERMINERS and _is_telling(noun):
            wanted = analyzer.terms(_bare(noun))
            kinds = [kind for kind, each in pairwise(["", *told]) if analyzer.terms(_bare(each)) == wanted]
            if kinds and all(_is_telling(kind) and not _is_spelt_like(kind, word, asked) for kind in kinds):
                return True
    return False


def _is_spelt_like(kind: str, word: str, asked: Sequence[str]) -> bool:
    """It is in the question too, or one is short for the other, as "prod" is for "production"."""
    kind, word = kind.lower(), word.lower()
    return kind in map(str.lower, asked) or kind.startswith(word) or word.startswith(kind)


def _is_telling(word: str) -> bool:
    return word[:1].isalpha() and word.lower() not in EVERYDAY


def _bare(word: str) -> str:
    return re.sub(r"['’]s$", "", word)
