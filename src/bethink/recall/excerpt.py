"""Picks the part of a passage that best shows why it was found."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from bethink.lexical import Analyzer, Token
from bethink.recall.response import Span

MOST_CHARACTERS = 600
_WINDOW = MOST_CHARACTERS - 2  # leaves room for the renderer's ellipses
_SENTENCE_START = re.compile(r"(?<=[.!?])\s+|\n+|(?<=[。！？])")


class Excerpt(NamedTuple):
    text: str
    start: int
    highlights: tuple[Span, ...]


def excerpt(text: str, analyzer: Analyzer, weights: Mapping[str, float], *, whole: bool = False) -> Excerpt:
    """`weights` holds the question's terms. The window with the most weight of different ones wins."""
    matches = sorted((token for token in analyzer.tokens(text) if token.term in weights), key=lambda token: token.start)
    start, end = 0, len(text)
    if not whole and len(text) > MOST_CHARACTERS:
        start, end = _window(text, *_densest(matches, weights))
    spans: list[Span] = []
    for token in matches:
        if start <= token.start and token.end <= end:
            first, last = token.start - start, token.end - start
            if spans and first <= spans[-1][1]:
                first, last = spans[-1][0], max(last, spans.pop()[1])
            spans.append((first, last))
    return Excerpt(text[start:end], start, tuple(spans))


def _densest(matches: list[Token], weights: Mapping[str, float]) -> Span:
    """The shortest stretch, within a window's length, among those with the most weight."""
    best, best_key = (0, 0), (0.0, 0)
    for index, first in enumerate(matches):
        seen: set[str] = set()
        weight, end = 0.0, first.start
        for token in matches[index : index + _WINDOW]:
            if token.end - first.start > _WINDOW:
                break
            if token.term not in seen:
                seen.add(token.term)
                weight, end = weight + weights[token.term], max(end, token.end)
        key = (round(weight, 6), first.start - end)
        if key > best_key:
            best, best_key = (first.start, end), key
    return best


def _window(text: str, first: int, last: int) -> Span:
    """Widen a stretch to a window that starts at a sentence if it can, and cuts no word."""
    start = max(0, min(first - (_WINDOW - (last - first)) // 2, len(text) - _WINDOW))
    if start:
        sentence = _SENTENCE_START.search(text, start, first + 1)
        start = min(first, sentence.end() if sentence else max(start, text.find(" ", start, first) + 1))
    end = start + _WINDOW
    if end >= len(text):
        return start, len(text)
    space = text.rfind(" ", max(last, end - 40), end + 1)
    return start, space if space > 0 else end
