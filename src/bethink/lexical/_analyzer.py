"""Analyzers: folding, stop words and stemming."""

import re
import threading
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import Stemmer

from bethink.core.errors import InvalidRequestError
from bethink.lexical._characters import fold, fold_case, has_joint
from bethink.lexical._kernel import scanning

ANALYSIS_VERSION = 1
"""Raised whenever the same text starts to give other terms, which calls for indexing it again."""

_STANDARD_STOP_WORDS = "an of the"
_ENGLISH_STOP_WORDS = (
    "a an and are as at be but by for if in into is it no not of on or such that the their then there these they this "
    "to was will with"
)
REMEMBERED_FORMS = 50_000
_ABBREVIATION = re.compile(r"[a-z](?:\.[a-z])+")

# BM25 would prefer a short text that has an identifier's parts to a long one that has the identifier.
IDENTIFIER_WEIGHT = 4


class Token(NamedTuple):
    """A term, its position, and the characters `text[start:end]` that it stands for."""

    term: str
    position: int
    start: int
    end: int


class Analyzer:
    """Turns text into terms. Get one from `get_analyzer`; it is safe to share between threads."""

    def __init__(self, name: str, stop_words: str, language: str | None) -> None:
        self.name = name
        self.stop_words = frozenset(stop_words.split())
        self.stems = language is not None
        self._stemmer = Stemmer.Stemmer(language, 0) if language else None
        self._stemmer_lock = threading.Lock()
        self._known: dict[str, str] = {}

    def __repr__(self) -> str:
        return f"get_analyzer({self.name!r})"

    def terms(self, text: str) -> list[str]:
        """The terms of `tokens(text)`."""
        return [term for term in self._recall(scanning.forms(text)) if term]

    def query_terms(self, text: str) -> list[str]:
        """Terms to search for, joined by OR. Identifiers such as `ops-0417` are repeated, to outweigh their parts."""
        tokens = self.tokens(text)
        identifiers: list[Token] = []
        for token in sorted(tokens, key=lambda token: (token.start, -token.end)):
            is_part = identifiers and token.end <= identifiers[-1].end
            if not is_part and has_joint(token.term) and not _ABBREVIATION.fullmatch(token.term):
                identifiers.append(token)
        return [token.term for token in tokens + identifiers * (IDENTIFIER_WEIGHT - 1)]

    def tokens(self, text: str) -> list[Token]:
        """Tokens by position. A whole identifier and the parts of a camelCase word share a word's position."""
        spans = scanning.spans(text)
        terms = self._recall([text[span[0] : span[1]] for span in spans])
        made = tuple.__new__  # in half the time that calling the class takes
        return [made(Token, (term, span[2], span[0], span[1])) for term, span in zip(terms, spans, strict=True) if term]

    def marked_tokens(self, text: str) -> list[tuple[Token, bool]]:
        """Each token, and whether it is primary: a word that counts towards the length and takes part in phrases."""
        spans = scanning.spans(text)
        terms = self._recall([text[span[0] : span[1]] for span in spans])
        return [
            (Token(term, position, start, end), primary)
            for term, (start, end, position, primary) in zip(terms, spans, strict=True)
            if term
        ]

    def normalize(self, forms: Sequence[str]) -> list[str]:
        """The term of each word form; an empty string for a stop word."""
        stop_words = self.stop_words
        words = [form.lower() if form.isascii() else fold(form) for form in forms]
        terms = ["" if word in stop_words else word for word in words]
        if self._stemmer is None:
            return terms
        stem = self._stemmer.stemWord
        with self._stemmer_lock:
            if self.name == "english":
                return [stem(term) if term.isalnum() else term for term in terms]
            # The rules of other languages depend on accents, so these go last.
            return [
                term if not term or has_joint(term) else fold(stem(fold_case(form))) or term
                for term, form in zip(terms, forms, strict=True)
            ]

    def _recall(self, forms: list[str]) -> list[str]:
        known = self._known
        try:
            return [known[form] for form in forms]
        except KeyError:
            if len(known) > REMEMBERED_FORMS:
                known = self._known = {}  # Not cleared: another thread may be reading it.
            new = list(set(forms).difference(known))
            known.update(zip(new, self.normalize(new), strict=True))
            return [known[form] for form in forms]


def get_analyzer(name: str) -> Analyzer:
    """The analyzer `standard`, `english`, or that of another Snowball language."""
    if not isinstance(name, str):
        raise InvalidRequestError(f"an analyzer is given by its name, such as 'english', not {name!r}")
    return _analyzer(name)


@cache
def _analyzer(name: str) -> Analyzer:
    if name == "standard":
        return Analyzer(name, _STANDARD_STOP_WORDS, None)
    if name not in Stemmer.algorithms():
        raise InvalidRequestError(f"unknown analyzer {name!r}; choose standard, {', '.join(Stemmer.algorithms())}")
    return Analyzer(name, _ENGLISH_STOP_WORDS if name == "english" else "", name)
