"""Puts columns in reading order.

Most programs draw a page in the order in which it is read, and that order is better than any guess from geometry
when there are tables, formulas or figures. So it is changed only where two columns of prose were drawn otherwise.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from itertools import groupby, pairwise
from statistics import median

from bethink.readers.pdf.lines import RIGHT_TO_LEFT, UNSPACED, Piece, join_rows

_LEAST_LINES = 3
_MOST_GUTTERS_TRIED = 8
_WIDEST_SPACE, _NARROWEST_GUTTER = 0.75, 0.3  # in line heights


def phrases(words: list[Piece]) -> list[Piece]:
    """Runs of words that no gutter divides. A narrow gap counts as one where other lines start in the same place."""
    starts = Counter(round(piece.left) for piece in join_rows(words, lambda word: _WIDEST_SPACE))
    return join_rows(words, lambda word: _NARROWEST_GUTTER if starts[round(word.left)] >= 2 else _WIDEST_SPACE)


def in_reading_order(pieces: list[Piece]) -> list[Piece]:
    """`pieces` are in the order of drawing, and none reaches across a gutter."""
    for gutter in _possible_gutters(pieces):
        bands = _bands(pieces, gutter)
        ordered = [_by_column(band, gutter) for band in bands]
        if any(ordered):
            return [piece for band, columns in zip(bands, ordered, strict=True) for piece in columns or band]
    return pieces


def _is_prose(piece: Piece) -> bool:
    return piece.text.count(" ") >= 2 or len(UNSPACED.findall(piece.text)) >= 8


def _possible_gutters(pieces: list[Piece]) -> list[float]:
    """Just left of each place, other than the margin, at which several lines start."""
    prose = [piece for piece in pieces if _is_prose(piece)]
    if len(prose) < 2 * _LEAST_LINES:
        return []
    height, first_end = median(piece.height for piece in prose), min(piece.right for piece in prose)
    starts = Counter(round(piece.left) for piece in prose if piece.left > first_end)
    return sorted(left - height / 5 for left, lines in starts.most_common(_MOST_GUTTERS_TRIED) if lines >= 2)


def _bands(pieces: list[Piece], gutter: float) -> list[list[Piece]]:
    """From the top: each row that crosses the gutter, such as a title, and the stretches between those rows."""
    crossing = sorted((piece for piece in pieces if piece.left < gutter < piece.right), key=lambda piece: piece.middle)
    middles = [piece.middle for piece in crossing]
    bands = defaultdict(list)
    for piece in pieces:
        index = bisect_left(middles, piece.middle - piece.height / 2)
        bands[2 * index + (index < len(crossing) and crossing[index].is_level_with(piece))].append(piece)
    return [bands[key] for key in sorted(bands)]


def _by_column(band: list[Piece], gutter: float) -> list[Piece] | None:
    """The band column by column, or None if its order should stay."""
    left, right = [piece for piece in band if piece.left < gutter], [piece for piece in band if piece.left >= gutter]
    widths = _column_width(left), _column_width(right)
    if min(widths) <= max(widths) / 2:
        return None
    right_first = sum(bool(RIGHT_TO_LEFT.search(piece.text)) for piece in band) * 2 > len(band)
    runs = [list(run) for _, run in groupby(band, lambda piece: piece.left < gutter)]
    main_runs = [run for run in runs if len(run) >= 0.75 * len(left if run[0].left < gutter else right)]
    if len(main_runs) == 2:
        if (main_runs[0][0].left >= gutter) == right_first:
            return None
    elif _are_table_cells(runs, gutter):
        return None
    return in_reading_order(right) + left if right_first else left + in_reading_order(right)


def _column_width(pieces: list[Piece]) -> float:
    """Zero unless the pieces are mostly lines of prose that are about as long as each other."""
    widths = sorted(piece.width for piece in pieces if _is_prose(piece))
    if len(widths) < max(_LEAST_LINES, 0.6 * len(pieces)) or median(widths) < 0.65 * widths[-1]:
        return 0
    return median(widths)


def _are_table_cells(runs: list[list[Piece]], gutter: float) -> bool:
    """Cells of several lines are drawn one after the other, each starting level with its neighbour on the left."""
    rows = [(left, right) for left, right in pairwise(runs) if left[0].left < gutter]
    tall = [row for row in rows if any(not cell[0].is_level_with(cell[-1]) for cell in row)]
    return len(tall) * 2 >= len(rows) and all(left[0].is_level_with(right[0]) for left, right in tall)
