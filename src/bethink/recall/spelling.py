"""Guesses what was meant by a word that no passage has: a near spelling, a longer identifier, or a compound's parts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from bethink.core.records import spoken_text
from bethink.core.vocabulary import EVERYDAY
from bethink.lexical import Analyzer, get_analyzer
from bethink.recall.other_forms import is_in_english
from bethink.recall.question import Guess, Question, also_matching, any_of
from bethink.recall.subject import everyday_terms
from bethink.store.search import word_forms
from bethink.store.search.keyword_index import TEXT_FIELDS
from bethink.store.search.view import View

_MOST_WORDS = 6
_MOST_CANDIDATES = 8
_MOST_IDENTIFIERS = 3
_PASSAGES_READ = 3
_SHORTEST, _LONGEST = 5, 64
_FOR_ANY_FIRST_LETTER, _FOR_TWO_EDITS = 7, 9  # lengths. Too many short words are that near to another.
_FOR_A_PLAIN_PART = 6
_SPACED_WORD = re.compile("[\u0030-\u0dff\u10a0-\u10ff\u1e00-\u1fff]+")
_LOOKS_LIKE_AN_IDENTIFIER = re.compile(r"\d|_|.[A-Z]")


def with_guesses(question: Question, view: View, analyzer: Analyzer) -> Question:
    """Guesses come from the view's eligible passages alone."""
    unknown = {term for term in question.terms if term not in question.forms and not view.doc_freq(term)}
    if not unknown:
        return question
    spelt = {t.term: question.text[t.start : t.end] for t in analyzer.tokens(question.text) if t.term in unknown}
    words = [(term, word) for term, word in spelt.items() if _may_be_mistaken(word)]
    guesser = _Guesser(view, analyzer, splits_compounds=bool(view.languages) and not is_in_english(question.text))
    guesses = [each for term, word in words[:_MOST_WORDS] for each in guesser.guesses(word, term)]
    guesses = [each for each in guesses if each.term not in question.terms]
    if not guesses:
        return question
    query = also_matching(question.query, [each.term for each in guesses])
    return replace(question, guesses=tuple(guesses), query=query)


def _may_be_mistaken(word: str) -> bool:
    is_word = _SPACED_WORD.fullmatch(word) and "_" not in word and word.lower() not in EVERYDAY
    return bool(is_word) and _SHORTEST <= len(word) <= _LONGEST


class _Guesser:
    def __init__(self, view: View, analyzer: Analyzer, *, splits_compounds: bool) -> None:
        self._splits_compounds = splits_compounds
        self._view = view
        self._analyzer = analyzer
        self._allowed = view.eligible_documents

    def guesses(self, word: str, term: str) -> list[Guess]:
        plain = _folded(word)
        found = self._near(plain, term) or self._longer(plain) or self._parts(word)
        return [Guess(word, term, *each) for each in found]

    def _near(self, word: str, term: str) -> list[tuple[str, str]]:
        """The nearest word, and of equals the commonest. A number that is one digit off is another number."""
        if re.search(r"\d", word):
            return []
        reader, edits = self._view.keyword, dict[str, tuple[int, int]]()
        # By its stem too: "recieving" is near "received".
        for by_stem, asked in enumerate(dict.fromkeys([word, term])):
            if len(asked) < _SHORTEST:
                continue
            most = 1 + (len(asked) >= _FOR_TWO_EDITS and not by_stem)
            for field in TEXT_FIELDS:
                for other, its_term in reader.words_resembling(field, asked, most, self._allowed):
                    if (apart := _edits(asked, other)) <= most and self._is_a_slip(asked, other):
                        edits[its_term] = min(edits.get(its_term, (apart, by_stem)), (apart, by_stem))
        nearest = [each for each in sorted(edits) if edits[each] == min(edits.values())]
        nearest = [each for each in nearest if each not in everyday_terms(self._analyzer)][:_MOST_CANDIDATES]
        if not nearest:
            return []
        best = max(nearest, key=self._holders) if len(nearest) > 1 else nearest[0]
        return [(best, min(self._spellings(best), key=lambda each: _edits(word, _folded(each)), default=best))]

    def _is_a_slip(self, asked: str, other: str) -> bool:
        if self._analyzer.name != word_forms.ANALYZER and (asked.startswith(other) or other.startswith(asked)):
            return False  # The chosen analyzer says which endings count.
        starts_alike = len(asked) >= _FOR_ANY_FIRST_LETTER or asked[0] == other[0] or asked[:2] == other[1::-1]
        return starts_alike and not re.search(r"[\d_./]", other)

    def _longer(self, word: str) -> list[tuple[str, str]]:
        """Identifiers that hold the word. A plain word is taken for one only if much is left of it."""
        found: dict[str, str] = {}

        def is_whole(other: str) -> bool:
            return other.isalnum() and not (other.isdigit() and len(word) < _FOR_A_PLAIN_PART)

        for field in TEXT_FIELDS:
            holding = self._view.keyword.words_containing(field, word, is_whole, self._allowed)
            for _, term in islice(holding, _MOST_CANDIDATES):
                if spelt := next((each for each in self._spellings(term) if _has_as_part(each, word)), None):
                    found.setdefault(term, spelt)
                if len(found) == _MOST_IDENTIFIERS:
                    return list(found.items())
        return list(found.items())

    def _parts(self, word: str) -> list[tuple[str, str]]:
        if not self._splits_compounds:
            return []
        reader = self._view.keyword if self._allowed is None else self._view.keyword.without(~self._allowed)
        terms = word_forms.parts_of(reader, word, word_forms.languages_in(reader))
        return [(term, next(self._spellings(term), term)) for term in dict.fromkeys(terms)]

    def _holders(self, term: str) -> int:
        reader = self._view.keyword
        if self._allowed is None:
            return sum(reader.doc_freq(field, term) for field in TEXT_FIELDS)
        return sum(int(self._allowed[reader.postings(field, term)[0]].sum()) for field in TEXT_FIELDS)

    def _spellings(self, term: str) -> Iterator[str]:
        """The term as a few eligible passages write it."""
        rows, _ = self._view.best_by_keyword(any_of([term]), _PASSAGES_READ)
        for passage in self._view.passages(rows[:_PASSAGES_READ].tolist()).values():
            text = f"{spoken_text(passage.who, passage.text)}\n{passage.context}"
            yield from (text[token.start : token.end] for token in self._analyzer.tokens(text) if token.term == term)


def _has_as_part(spelt: str, word: str) -> bool:
    before, found, after = _folded(spelt).partition(word)
    if not found or _LOOKS_LIKE_AN_IDENTIFIER.search(spelt):
        return bool(found)
    return len(word) >= _FOR_A_PLAIN_PART and (len(before) >= 4 or (not before and len(after) >= 3))


def _folded(word: str) -> str:
    return get_analyzer("standard").normalize([word])[0]


def _edits(one: str, other: str) -> int:
    """Letters added, dropped, changed, or swapped with the next."""
    from rapidfuzz.distance import OSA

    return OSA.distance(one, other)
