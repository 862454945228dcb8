"""Marks matches in stored text, as HTML."""

from collections.abc import Iterator, Sequence

from bethink.lexical._analyzer import Analyzer, Token
from bethink.lexical._query import PhraseQuery, Query, TermQuery, positive_leaves


def highlight(text: str, field: str, analyzer: Analyzer, query: Query) -> str:
    """The whole text, escaped, with the matches of a rewritten query in <em>."""
    from html import escape

    leaves = [leaf for leaf in positive_leaves(query) if leaf.field == field]
    pieces, done = [], 0
    for start, end in _merged(sorted(_spans(analyzer.tokens(text), leaves))):
        pieces += [escape(text[done:start]), "<em>", escape(text[start:end]), "</em>"]
        done = end
    return "".join(pieces) + escape(text[done:])


def _spans(tokens: Sequence[Token], leaves: Sequence[TermQuery | PhraseQuery]) -> Iterator[tuple[int, int]]:
    terms = {leaf.term for leaf in leaves if isinstance(leaf, TermQuery)}
    yield from ((token.start, token.end) for token in tokens if token.term in terms)
    phrases = [leaf for leaf in leaves if isinstance(leaf, PhraseQuery)]
    placed = {(token.term, token.position): token for token in tokens} if phrases else {}
    for phrase in phrases:
        for first in (token for token in tokens if token.term == phrase.terms[0]):
            shift = first.position - phrase.positions[0]
            places = [(term, shift + position) for term, position in zip(phrase.terms, phrase.positions, strict=True)]
            if all(place in placed for place in places):
                yield first.start, max(placed[place].end for place in places)


def _merged(spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
