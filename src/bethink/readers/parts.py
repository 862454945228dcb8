"""Documents whose places are named parts, such as a slide, a notebook's cell or some rows of a sheet."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from bethink.core.errors import UnreadableFileError
from bethink.core.records import Location
from bethink.readers.decoding import storable
from bethink.readers.document import Block, Document
from bethink.readers.metadata import clean_name

MOST_BLOCKS = 500_000  # Each may become a passage, and all of a file's are in memory at once.
_LONGEST_QUOTED_NAME = 80


def section(name: str | None, level: int = 1) -> Block:
    """A heading that is not part of the text. With no name it only ends the section before it."""
    return Block("", level, clean_name(name) or "")


def short_name(name: str) -> str:
    """Words from a file, to stand in a part's name."""
    name = clean_name(name) or ""
    return name if len(name) <= _LONGEST_QUOTED_NAME else name[: _LONGEST_QUOTED_NAME - 1] + "…"


class PartedText:
    """The text of all parts. A block with a `paragraph` is the row of that number."""

    def __init__(self, blocks: list[Block], names: list[str]) -> None:
        self.text = storable("\n\n".join(block.text for block in blocks))
        self._blocks = blocks
        self._names = names

    def locate(self, start: int, end: int) -> Location:
        low, high = (bisect_right(self._blocks, at, key=lambda block: block.start) for at in (start, end - 1))
        name = self._names[(self._blocks[low - 1].page or 1) - 1]
        rows = [block.paragraph for block in self._blocks[low - 1 : high] if block.paragraph]
        span = "" if not rows else f"row {rows[0]}" if len(rows) == 1 else f"rows {rows[0]}-{rows[-1]}"
        return Location(part=", ".join(filter(None, (name, span))) or None)


class Parts:
    """Takes the parts in reading order. Each counts as a page, so that no passage lies in two."""

    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._names: list[str] = []
        self._dates: dict[str, datetime] = {}
        self._length = 0

    def add(self, name: str, blocks: Iterable[Block], date: datetime | None = None) -> None:
        self._names.append(name)
        if date:
            self._dates[name] = date
        for block in blocks:
            if (text := block.text.strip()) or block.level:
                self._blocks.append(replace(block, text=text, page=len(self._names), start=self._length))
                self._length += len(text) + 2
            if len(self._blocks) > MOST_BLOCKS:
                raise UnreadableFileError(f"it has over {MOST_BLOCKS:,} rows or paragraphs: split the file")

    def document(self, title: str | None = None) -> Document:
        return Document(self._blocks, title, source=PartedText(self._blocks, self._names), part_dates=self._dates)
