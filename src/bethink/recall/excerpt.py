"""Picks the part of a passage that best shows why it was found."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from bethink.api.types.recall import Span
from bethink.lexical import Analyzer, Token

MOST_CHARACTERS = 600
_WINDOW = MOST_CHARACTERS - 2  # leaves room for the renderer's ellipses
_RUN_ON = 150  # characters after a match: the rest of its sentence, and the next, which often is the answer
_LEAD = 80  # before a match in a sentence too long to start from
_SENTENCE_END = re.compile(r"[.!?。！？\n](?:(?<=[.!?])\s+|(?<![.!?])\n*)")  # One set first is quickly sought.


class Excerpt(NamedTuple):
    text: str
    start: int
    highlights: tuple[Span, ...]


def excerpt(text: str, analyzer: Analyzer, weights: Mapping[str, float], *, whole: bool = False) -> Excerpt:
    """`weights` holds the question's terms. The window with the most weight of different ones wins."""
    matches = sorted((token for token in analyzer.tokens(text) if token.term in weights), key=lambda token: token.start)
    start, end = 0, len(text)
    if not whole and len(text) > MOST_CHARACTERS:
        start, end = _window(text, matches, weights)
    spans: list[Span] = []
    for token in matches:
        if start <= token.start and token.end <= end:
            first, last = token.start - start, token.end - start
            if spans and first <= spans[-1][1]:
                first, last = spans[-1][0], max(last, spans.pop()[1])
            spans.append((first, last))
    return Excerpt(text[start:end], start, tuple(spans))


def sentence_spans(text: str) -> list[Span]:
    starts = [0, *(found.end() for found in _SENTENCE_END.finditer(text))]
    return [(start, end) for start, end in pairwise([*starts, len(text)]) if start < end]


def _window(text: str, matches: list[Token], weights: Mapping[str, float]) -> Span:
    """The earliest of the best. It starts at a sentence if it can, and cuts no word."""
    sentences = sentence_spans(text)
    beginnings = [start for start, _ in sentences]
    offsets = [token.start for token in matches]

    def start_for(offset: int) -> int:
        start = beginnings[bisect_right(beginnings, offset) - 1]
        if offset - start > _WINDOW // 2:
            start = text.find(" ", offset - _LEAD, offset) + 1 or offset
        return start

    def worth(start: int) -> float:
        end, found = start + _WINDOW, dict[str, float]()
        for token in matches[bisect_left(offsets, start) : bisect_left(offsets, end)]:
            following = sentences[min(bisect_right(beginnings, token.start), len(sentences) - 1)]
            runs_on = min(following[1], token.end + _RUN_ON) <= end
            found.setdefault(token.term, weights[token.term] * (1 if runs_on else 0.5 * (token.end <= end)))
        return round(sum(found.values()), 6)

    start = max(sorted({0, *map(start_for, offsets)}), key=worth)
    if start + _WINDOW >= len(text):  # There is room for more before it.
        return min(start, next(each for each in [*beginnings, start] if each >= len(text) - _WINDOW)), len(text)
    space = text.rfind(" ", start + _WINDOW - 40, start + _WINDOW + 1)
    return start, space if space > 0 else start + _WINDOW
