"""Cuts a source into blocks at its headings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, Protocol, TypeVar

from bethink.core.errors import UnreadableFileError
from bethink.readers.document import Block

MAX_HEADING_CHARACTERS = 300
MAX_HEADINGS = 500_000  # Each may become a passage, and all of a file's are in memory at once.


class Heading(NamedTuple):
    start: int
    end: int
    level: int
    name: str


class Span(Protocol):
    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


_SpanT = TypeVar("_SpanT", bound=Span)


def cut_at(
    blocks: Iterable[Block], spans: Iterable[_SpanT], *, within_headings: bool = False
) -> Iterator[tuple[Block, _SpanT | None]]:
    """The parts of the blocks, each with the span that it lies in. Blocks and spans are in the order of their text."""
    pending = iter(spans)
    span = next(pending, None)
    for block in blocks:
        at, end = block.start, block.start + len(block.text)
        while at < end:
            while span and span.end <= at:
                span = next(pending, None)
            if not span or (block.level and not within_headings):
                inside, stop = None, end
            else:
                inside, stop = (span, min(span.end, end)) if span.start <= at else (None, min(span.start, end))
            if (at, stop) == (block.start, end):
                yield block, inside
            elif text := block.text[at - block.start : stop - block.start].rstrip():
                yield replace(block, text=text, start=at, level=block.level if at == block.start else 0), inside
            at = stop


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
