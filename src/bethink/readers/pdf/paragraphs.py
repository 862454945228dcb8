"""From a page's lines to its paragraphs and headings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from bethink.readers.document import Block
from bethink.readers.pdf.lines import LINE_END_HYPHEN, UNSPACED, Piece

_SENTENCE_END = re.compile(r"""[.!?:。！？]["'”’)」]*$""")
_BULLET = re.compile(r"[•◦▪●■–-] |\(?\w{1,2}[.)] ")
_NUMBERING = re.compile(r"^(?:(?:\d+|[A-Z]|[IVX]+)(?:\.\d+)*\.? )?")
_MOST_HEADING_LINES = 3


class Bookmark(NamedTuple):
    level: int
    title: str


def page_blocks(lines: list[Piece], bookmarks: list[Bookmark], page: int) -> Iterator[Block]:
    """Headings are the lines that the page's bookmarks name."""
    pitch = _line_pitch(lines)
    done = 0
    for bookmark in bookmarks:
        start, end = _find_heading(lines, done, bookmark.title)
        yield Block(_flow(lines[done:start], pitch), page=page)
        yield Block(" ".join(line.text for line in lines[start:end]), bookmark.level, bookmark.title, page)
        done = end
    yield Block(_flow(lines[done:], pitch), page=page)


def _find_heading(lines: list[Piece], first: int, title: str) -> tuple[int, int]:
    """The lines that spell the title, with or without its number; or none, at the earliest place it could be."""
    wanted = _letters(title)
    for fold in (str, str.casefold):  # a running head repeats the title in capitals
        for start in range(first, len(lines)):
            for end in range(start + 1, min(start + _MOST_HEADING_LINES, len(lines)) + 1):
                found = fold(_letters(" ".join(line.text for line in lines[start:end])))
                if found and found == fold(wanted):
                    return start, end
                if not found or not fold(wanted).startswith(found):
                    break
    return first, first


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, _NUMBERING.sub("", text).replace("ﬁ", "fi").replace("ﬂ", "fl")))


def _line_pitch(lines: list[Piece]) -> float:
    steps = [below.middle - above.middle for above, below in pairwise(lines) if below.middle > above.middle]
    return min(median_low(steps), 2.4 * median_low(line.height for line in lines)) if steps else 0


def _flow(lines: list[Piece], pitch: float) -> str:
    parts = []
    for index, (line, following) in enumerate(pairwise(lines)):
        column = max(near.width for near in lines[max(index - 3, 0) : index + 4] if _share_a_margin(near, line))
        gap = _gap(line, following, pitch, column)
        hyphenated = gap == " " and re.search(rf"\w[-‐\xad{LINE_END_HYPHEN}]$", line.text[-2:])
        if line.text[-1] in ("\xad", LINE_END_HYPHEN) or hyphenated:
            parts.append(line.text[:-1] + LINE_END_HYPHEN + (gap if gap == "\n\n" else ""))
        elif gap == " " and UNSPACED.match(line.text[-1]) and UNSPACED.match(following.text):
            parts.append(line.text)
        else:
            parts.append(line.text + gap)
    return "".join(parts) + (lines[-1].text if lines else "")


def _share_a_margin(one: Piece, other: Piece) -> bool:
    return min(abs(one.left - other.left), abs(one.right - other.right)) <= 2 * other.height


def _gap(line: Piece, following: Piece, pitch: float, column_width: float) -> str:
    """A space where the text only wrapped, a newline where the line was ended, and two between paragraphs."""
    step, ends_sentence = following.middle - line.middle, _SENTENCE_END.search(line.text[-4:])
    if step > 1.3 * pitch:
        return "\n\n"
    if step < 0:  # the next column, or a label in a figure
        return "\n\n" if ends_sentence else " "
    if ends_sentence and 0.6 * line.height < following.left - line.left < 4 * line.height:
        return "\n\n"
    if "\t" in line.text:  # a table's row
        return "\n"
    first_word = 1 if UNSPACED.match(following.text) else len(following.text.partition(" ")[0])
    room_needed = following.width * first_word / len(following.text) + 2 * line.height
    ended = line.width + room_needed < column_width or (ends_sentence and _BULLET.match(following.text))
    return "\n" if ended else " "
