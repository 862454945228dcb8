"""Finds running heads and feet: what is repeated, apart from the body, at the top or the bottom of the pages."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median, median_low
from typing import NamedTuple

from bethink.readers.pdf.lines import Piece

_MARGIN = 0.13  # of the page's height
_MOST_ROWS = 3
_LEAST_PAGES = 3
_LEAST_SHARE = 0.4  # of the pages from its first to its last, since left and right pages may differ
_AS_A_PAGE_NUMBER = re.compile(r"^\W*\d+\W*$|[|·•–—]|\b(?:p|pg|page|seite|página|pagina|стр)\b|[页頁]", re.IGNORECASE)

_Key = tuple[str, int | None]  # a text, or one without a number and by how much that exceeds the page's


class Page(NamedTuple):
    pieces: list[Piece]
    bottom: float
    top: float


def without_running_lines(pages: Sequence[Page]) -> list[list[Piece]]:
    """Each is kept once, so that its words can still be found: on the fullest page, where it counts for least."""
    found: defaultdict[_Key, dict[int, Piece]] = defaultdict(dict)
    for number, page in enumerate(pages, 1):
        for piece in _in_margins(page):
            for key in _keys(piece, number, page):
                found[key][number] = piece
    lengths = [sum(len(piece.text) for piece in page.pieces) for page in pages]
    dropped: set[int] = set()
    for places in found.values():
        if len(places) >= max(min(_LEAST_PAGES, len(pages)), 2, _LEAST_SHARE * (max(places) - min(places) + 1)):
            kept = places[max(places, key=lambda number: lengths[number - 1])]
            dropped |= {id(piece) for piece in places.values() if piece is not kept or piece.text.isdigit()}
    return [[piece for piece in page.pieces if id(piece) not in dropped] for page in pages]


def _keys(piece: Piece, number: int, page: Page) -> Iterator[_Key]:
    if piece.height > 1.15 * median(each.height for each in page.pieces):  # as a slide's title or "Chapter 2" is
        yield f"{piece.text} {round(piece.height)}", None
        return
    yield piece.text, None
    for digits in re.finditer(r"(?<!\d)\d{1,5}(?!\d)", piece.text):
        ahead = int(digits[0]) - number
        if ahead <= 0 or _AS_A_PAGE_NUMBER.search(piece.text):  # Invoices are numbered in a row too.
            yield f"{piece.text[: digits.start()]}#{piece.text[digits.end() :]}", ahead


def _in_margins(page: Page) -> Iterator[Piece]:
    rows: list[list[Piece]] = []
    for piece in sorted(page.pieces, key=lambda piece: piece.middle):
        if rows and rows[-1][0].is_level_with(piece):
            rows[-1].append(piece)
        else:
            rows.append([piece])
    margin = _MARGIN * (page.top - page.bottom)
    yield from (piece for piece in _before_gap(rows) if -piece.middle > page.top - margin)
    yield from (piece for piece in _before_gap(rows[::-1]) if -piece.middle < page.bottom + margin)


def _before_gap(rows: list[list[Piece]]) -> list[Piece]:
    """The first rows, if more space follows them than lies between the lines of the body."""
    steps = [abs(one[0].middle - other[0].middle) for one, other in pairwise(rows)]
    pitch = median_low(steps) if steps else 0
    for count, step in enumerate(steps[:_MOST_ROWS], 1):
        height = rows[count - 1][0].height
        if step > max(1.7 * height, 1.3 * min(pitch, 2.6 * height)):
            return [piece for row in rows[:count] for piece in row]
    return []
