"""What a question is about: how much each of its terms says, and which of them name an identifier or a date."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass

import numpy as np

from bethink.core.vocabulary import EVERYDAY_WORDS
from bethink.lexical import Analyzer, get_analyzer
from bethink.recall.dates import Period, dates_in
from bethink.recall.question import Question
from bethink.store.search.vector_codes import Floats, Mask
from bethink.store.search.view import View

_MOST_TERMS = 64  # of a long prompt, the rarest
# Three notes cannot tell a rare word from a common one. So rarity is counted as if there were this many more
# passages of ordinary talk, in which each everyday word has this share and no other word occurs.
_IMAGINED_PASSAGES = 200
_EVERYDAY_SHARE = 0.2
# OPS-0417, 3.12.1, src/main.py, retry_budget, C++, retryBudget; not boundary-layer, it's, e.g. or 2023.
_IDENTIFIER = re.compile(r"[\w.]{2}\.\w\w|\w[/\\_@:]+\w|\w[+#]|[a-z][A-Z]|\d\D|\D\d|\d{5}", re.ASCII)


@dataclass(frozen=True)
class Subject:
    analyzer: Analyzer
    terms: tuple[str, ...]
    rarity: Floats  # of each term: 1 if no passage holds it, near 0 if all do
    everyday: Mask
    in_date: Mask
    identifiers: dict[int, Mask]  # a whole identifier's place among the terms, and those that it spans
    periods: tuple[Period, ...]

    @property
    def telling(self) -> dict[str, float]:
        """The rarity of each term that says what the question is about."""
        kept = np.flatnonzero(~self.everyday & ~self.in_date)
        return {self.terms[place]: float(self.rarity[place]) for place in kept}

    def among(self, text: str) -> Mask:
        """Which of the terms the text holds."""
        return _marked(self.terms, set(self.analyzer.terms(text)))


def subject_of(question: Question, view: View) -> Subject:
    reader = view.keyword
    analyzer = get_analyzer(reader.schema["body"].analyzer)  # type: ignore[union-attr]
    everyday = everyday_terms(analyzer)
    counts = {term: view.doc_freq(term) for term in question.terms}
    for term, forms in question.forms.items():
        others = sum(map(view.doc_freq, forms))
        counts[term] = min(counts[term] + others, reader.doc_count)
    tokens = analyzer.marked_tokens(question.text)
    # The analyzer's guesses at compounds and at Chinese words cost nothing when no passage has them.
    guesses = {token.term for token, _ in tokens} - {token.term for token, primary in tokens if primary}
    kept = [term for term in question.terms if counts[term] or term not in guesses]
    terms = tuple(sorted(kept, key=lambda term: (not counts[term], counts[term]))[:_MOST_TERMS])
    holders = np.array([counts[term] + _IMAGINED_PASSAGES * _EVERYDAY_SHARE * (term in everyday) for term in terms])
    passages = reader.doc_count + _IMAGINED_PASSAGES + 1
    rarity = np.log(passages / (holders + 0.5)) / np.log(passages / 0.5)
    dates = dates_in(question.text, question.now)

    identifiers = {}
    for token, _ in tokens:
        spelt = question.text[token.start : token.end]
        if token.term in terms and spelt.isascii() and _IDENTIFIER.search(spelt):
            identifiers[terms.index(token.term)] = _marked(terms, set(analyzer.terms(spelt)))
    in_date = _marked(terms, set(analyzer.terms(dates.words)))
    return Subject(
        analyzer,
        terms,
        rarity.astype(np.float32),
        _marked(terms, everyday),
        in_date,
        {place: spanned for place, spanned in identifiers.items() if _is_outermost(place, identifiers)},
        dates.periods,
    )


def _is_outermost(place: int, identifiers: dict[int, Mask]) -> bool:
    return not any(spanned[place] for other, spanned in identifiers.items() if other != place)


def _marked(terms: tuple[str, ...], chosen: set[str] | frozenset[str]) -> Mask:
    return np.array([term in chosen for term in terms], np.bool_)


@functools.cache
def everyday_terms(analyzer: Analyzer) -> frozenset[str]:
    return frozenset(analyzer.normalize(EVERYDAY_WORDS.split()))
