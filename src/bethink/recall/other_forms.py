"""Widens a question to the forms that its words have in passages that are not English."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

from bethink.core.vocabulary import EVERYDAY, FUNCTION_WORDS
from bethink.languages.identifying import languages_of
from bethink.lexical import Analyzer
from bethink.recall.question import Question, also_matching
from bethink.store.search import word_forms
from bethink.store.search.view import View

_MOST_WORDS = 24  # of a long prompt, the longest
_WORDS_THAT_TELL = 5
_ONLY_ENGLISH = frozenset(
    ("the", "what", "which", "who", "where", "when", "why", "how", "did", "does", "and", "with", "that", "from", "are")
)


def with_other_forms(question: Question, view: View, analyzer: Analyzer) -> Question:
    """One word does not tell its language, so each is read in all the languages of the visible passages."""
    if not (codes := view.languages):
        return question
    text = question.text
    words = {token.term: text[token.start : token.end] for token in analyzer.tokens(text)}
    is_english = is_in_english(text)
    # An everyday word of English may be another language's noun, as Kind and See are.
    passed_over = EVERYDAY if is_english else FUNCTION_WORDS
    asked = [term for term in question.terms if words[term] not in EVERYDAY and words[term].lower() not in passed_over]
    forms = {}
    for term in sorted(asked, key=lambda term: -len(term))[:_MOST_WORDS]:
        word = words[term]
        looks_english = is_english and word.isascii() and (word.islower() or text.startswith(word))
        if looks_english and view.doc_freq(term):
            continue
        found = word_forms.inflections(view.keyword, word, codes)
        if not looks_english:
            found += word_forms.longer_words(view.keyword, word, codes)
        if others := tuple(each for each in dict.fromkeys(found) if each != term):
            forms[term] = others
    return replace(question, forms=forms, query=also_matching(question.query, chain(*forms.values())))


def is_in_english(question: str) -> bool:
    words = question.lower().split()
    return not _ONLY_ENGLISH.isdisjoint(words) or (len(words) >= _WORDS_THAT_TELL and not any(languages_of(question)))


def reading_as_asked(analyzer: Analyzer, forms: Mapping[str, Sequence[str]]) -> Analyzer:
    """An analyzer that gives the question's own term for each of its other forms."""
    return _AsAsked(analyzer, forms) if forms else analyzer


class _AsAsked(Analyzer):
    def __init__(self, plain: Analyzer, forms: Mapping[str, Sequence[str]]) -> None:
        self.name, self.stop_words, self.stems, self._known = plain.name, plain.stop_words, plain.stems, {}
        self._plain = plain
        self._asked = {form: term for term, others in forms.items() for form in others if form not in forms}

    def normalize(self, forms: Sequence[str]) -> list[str]:
        return [self._asked.get(term, term) for term in self._plain.normalize(forms)]
