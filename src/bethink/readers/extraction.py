"""Collects the text of a marked-up file piece by piece, noting where in the file each piece stands."""

from __future__ import annotations

from array import array
from bisect import bisect_left, bisect_right
from datetime import datetime
from io import StringIO
from itertools import pairwise

from bethink.core.records import Location
from bethink.readers.decoding import DecodedText
from bethink.readers.document import Document
from bethink.readers.inline import without_addresses
from bethink.readers.metadata import clean_name
from bethink.readers.outline import MAX_HEADING_CHARACTERS, Heading, blocks_between
from bethink.readers.tables import Rows, with_columns

SPACE, CELL, LINE, PARAGRAPH = " ", " | ", "\n", "\n\n"
_STRENGTH = {gap: rank for rank, gap in enumerate(("", SPACE, CELL, LINE, PARAGRAPH))}


class ExtractedText:
    """Text without its markup, which can still be located in the file."""

    def __init__(self, file: DecodedText) -> None:
        self.text = ""
        self._file = file
        # For each piece: where it is in `text`, and the characters of the file that it came from.
        self._offsets, self._lengths, self._starts, self._ends = array("q"), array("q"), array("q"), array("q")

    def note_piece(self, offset: int, length: int, start: int, end: int) -> None:
        self._offsets.append(offset)
        self._lengths.append(length)
        self._starts.append(start)
        self._ends.append(end)

    def locate(self, start: int, end: int) -> Location:
        first, last = bisect_right(self._offsets, start) - 1, bisect_left(self._offsets, end) - 1
        if first < last and start >= self._offsets[first] + self._lengths[first]:
            first += 1  # `start` is in the gap after that piece
        # A macro may put its arguments in another order, so any piece can be the outermost in the file.
        low = min([self._in_file(first, start, self._starts), *self._starts[first + 1 : last + 1]])
        high = max([self._in_file(last, end, self._ends), *self._ends[first:last]])
        return self._file.locate(min(low, high - 1), high)

    def _in_file(self, piece: int, offset: int, edges: array[int]) -> int:
        """Exact within a piece that was copied, and the edge of one that was rewritten, such as an entity."""
        if self._lengths[piece] != self._ends[piece] - self._starts[piece]:
            return edges[piece]
        return self._starts[piece] + min(max(offset - self._offsets[piece], 0), self._lengths[piece])


class Extraction:
    """Takes pieces of text and the gaps between them, in reading order."""

    def __init__(self, file: DecodedText) -> None:
        self._source = ExtractedText(file)
        self._text = StringIO()
        self._gap = ""
        self._headings: list[Heading] = []
        self._open_heading: tuple[int, int] | None = None
        self._tables: list[Rows] = []
        self._row_ends: list[int] = []  # of the open table, after its start

    @property
    def length(self) -> int:
        return self._text.tell()

    def add(self, text: str, start: int, end: int) -> None:
        """Appends the text that stands for `start` to `end` of the file."""
        if not text:
            return
        if self._gap and self.length:
            self._text.write(self._gap)
        self._gap = ""
        self._source.note_piece(self.length, len(text), start, end)
        self._text.write(text)

    def gap(self, gap: str) -> None:
        """Of several gaps in a row the widest counts."""
        if _STRENGTH[gap] > _STRENGTH[self._gap]:
            self._gap = gap

    def text_from(self, offset: int) -> str:
        self._text.seek(offset)
        return self._text.read()

    def begin_heading(self, level: int) -> None:
        self.end_heading()
        self._open_heading = (self.length, level)

    def end_heading(self) -> None:
        self.gap(PARAGRAPH)
        if self._open_heading:
            (start, level), self._open_heading = self._open_heading, None
            text = self.text_from(start).lstrip()
            # A longer one is a tag that was never closed.
            if len(text) <= MAX_HEADING_CHARACTERS and (name := clean_name(without_addresses(text))):
                self._headings.append(Heading(self.length - len(text), self.length, level, name))

    def begin_table(self) -> None:
        """A table around this one is taken for layout."""
        self._row_ends = [self.length]

    def end_row(self) -> None:
        if self._row_ends:
            self._row_ends.append(self.length)

    def end_table(self) -> None:
        """Its header is its first row of several cells."""
        self.end_row()
        if edges := self._row_ends:
            text, self._row_ends = self.text_from(edges[0]), []
            for start, end in pairwise(edges):
                if CELL in (row := text[start - edges[0] : end - edges[0]]):
                    if not row.partition(CELL)[0].endswith(":"):  # which starts a list of names and values
                        self._tables.append(Rows(end, edges[-1], row.strip()))
                    break

    def document(self, title: str | None, date: datetime | None) -> Document:
        self.end_heading()
        self._source.text = self.text_from(0)
        self.end_table()
        blocks = with_columns(blocks_between(self._source.text, self._headings), self._tables)
        return Document(blocks, title, date=date, source=self._source)
