"""Questions in the query language, which only the owner may ask."""

from __future__ import annotations

from itertools import pairwise

from bethink.lexical import Analyzer, IndexReader, Schema, TokenKind, lex, parse_query
from bethink.recall.question import Question
from bethink.store.search.keyword_index import TEXT_FIELDS


def syntax_question(
    text: str, schema: Schema, reader: IndexReader, analyzer: Analyzer, max_depth: int, now: float
) -> Question:
    searchable = Schema(**{field: schema[field] for field in TEXT_FIELDS})
    query = reader.rewrite(parse_query(text, searchable, TEXT_FIELDS, max_depth=max_depth))
    terms = tuple(dict.fromkeys(term for _, term in query.positive_terms()))
    return Question(" ".join(_wanted_words(text, analyzer, terms)), terms, query, now)


def _wanted_words(text: str, analyzer: Analyzer, terms: tuple[str, ...]) -> list[str]:
    """What the models should read: the words as typed, without operators, field names or what is negated."""
    return [
        token.text
        for token, following in pairwise(lex(text))
        if token.kind in (TokenKind.WORD, TokenKind.PHRASE, TokenKind.PREFIX)
        and following.kind is not TokenKind.COLON
        and (token.kind is TokenKind.PREFIX or not set(terms).isdisjoint(analyzer.terms(token.text)))
    ]
