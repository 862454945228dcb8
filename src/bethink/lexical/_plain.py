"""The commonest queries, read without the parser, which would take as long as running them. None: it needs parsing."""

import re

from bethink.lexical._analyzer import Analyzer
from bethink.lexical._lexer import OPERATORS
from bethink.lexical._query import Occur, PhraseQuery, Query, TermQuery, combine

_WORD = "[A-Z]?[a-z0-9]*"  # No syntax, and no capital that could begin a part: it is one term.
_is_words = re.compile(f"(?:{_WORD} )*{_WORD}").fullmatch


def bag_of_words(text: str, analyzer: Analyzer) -> list[str] | None:
    """The terms of `one two three`."""
    if _is_words(text) and OPERATORS.keys().isdisjoint(text.lower().split()):
        return analyzer.terms(text) or None
    return None


def phrase_or_conjunction(text: str, field: str, analyzer: Analyzer) -> Query | None:
    """The query of `"one two"` or `one AND two`, if no word is a stop word."""
    is_phrase = text.startswith('"') and text.endswith('"')
    words = text[1:-1].split(" ") if is_phrase else text.split(" AND ")
    joined = " ".join(words)
    if len(words) < 2 or joined.count(" ") >= len(words):
        return None
    terms = bag_of_words(joined, analyzer)
    if terms is None or len(terms) != len(words):
        return None
    return PhraseQuery(field, terms) if is_phrase else combine(Occur.MUST, [TermQuery(field, term) for term in terms])
