"""Text with its box on the page, in coordinates turned so that lines run rightwards and follow downwards."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# Scripts that put no space between words, so that the end of a line is none either.
UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f]")
LINE_END_HYPHEN = "\ufffe"  # as PDFium marks it

_DOT_LEADER = re.compile(r" ?(?:\. ?){5,}+")


@dataclass(slots=True)
class Piece:
    """A word, or words in a row."""

    text: str
    left: float
    right: float
    middle: float  # grows down the page
    height: float
    spaced: bool = True  # whether a space comes before it

    @property
    def width(self) -> float:
        return self.right - self.left

    def is_level_with(self, other: Piece) -> bool:
        return abs(self.middle - other.middle) < 0.6 * max(self.height, other.height)

    def gap_to(self, other: Piece) -> float:
        """In line heights."""
        return max(other.left - self.right, self.left - other.right) / max(self.height, other.height)


def join_rows(pieces: Iterable[Piece], widest_gap: Callable[[Piece], float] = lambda piece: math.inf) -> list[Piece]:
    """Joins successive pieces of one row. `widest_gap` gives the most that may precede a piece, in line heights."""
    return [_joined(row) for row in _rows(pieces, widest_gap)]


def in_logical_order(words: Iterable[Piece]) -> Iterator[Piece]:
    """In a row with Arabic or Hebrew, each run of words goes in its own script's direction, however it was drawn."""
    for row in _rows(words, lambda word: math.inf):
        if not any(RIGHT_TO_LEFT.search(word.text) for word in row):
            yield from row
            continue
        for right_to_left, run in groupby(row, lambda word: bool(RIGHT_TO_LEFT.search(word.text))):
            yield from sorted(run, key=lambda word: word.left, reverse=right_to_left)


def _rows(pieces: Iterable[Piece], widest_gap: Callable[[Piece], float]) -> list[list[Piece]]:
    rows: list[list[Piece]] = []
    for piece in pieces:
        last = rows[-1][-1] if rows else None
        if last and last.is_level_with(piece) and last.gap_to(piece) <= widest_gap(piece):
            rows[-1].append(piece)
        else:
            rows.append([piece])
    return rows


def _joined(row: list[Piece]) -> Piece:
    parts = [row[0].text]
    for before, piece in pairwise(row):
        gap = before.gap_to(piece)
        unspaced = UNSPACED.match(before.text[-1]) and UNSPACED.match(piece.text)
        touching = gap < 0.3 if unspaced else gap < 0.1 and not piece.spaced and not piece.text.isdigit()
        parts.append(("" if touching else "\t" if gap > 2 else " ") + piece.text)
    longest = max(row, key=lambda piece: len(piece.text))
    left, right = min(piece.left for piece in row), max(piece.right for piece in row)
    return Piece(_DOT_LEADER.sub("\t", "".join(parts)), left, right, longest.middle, longest.height, row[0].spaced)
