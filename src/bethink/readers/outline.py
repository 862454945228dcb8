"""Cuts a source into blocks at its headings."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from bethink.core.errors import UnreadableFileError
from bethink.readers.document import Block

MAX_HEADING_CHARACTERS = 300
MAX_HEADINGS = 500_000  # Each may become a passage, and all of a file's are in memory at once.


class Heading(NamedTuple):
    start: int
    end: int
    level: int
    name: str


def blocks_between(text: str, headings: Iterable[Heading], start: int = 0) -> list[Block]:
    """The headings, which are in order, and the text before, between and after them."""
    blocks = []
    for count, heading in enumerate(headings):
        if count == MAX_HEADINGS:
            raise UnreadableFileError(f"it has over {MAX_HEADINGS:,} headings: split the file")
        if before := text[start : heading.start].rstrip():
            blocks.append(Block(before, start=start))
        blocks.append(Block(text[heading.start : heading.end], heading.level, heading.name, start=heading.start))
        start = heading.end
    if rest := text[start:].rstrip():
        blocks.append(Block(rest, start=start))
    return blocks
