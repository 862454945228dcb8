"""Cuts documents into passages along their headings, paragraphs and sentences."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, Protocol

from bethink.core.errors import InvalidRequestError
from bethink.core.records import Chunk, Location
from bethink.ingest.splitting import Splitter
from bethink.ingest.tokens import estimate_tokens
from bethink.readers import Block, Document
from bethink.readers.decoding import storable
from bethink.readers.document import Source
from bethink.readers.metadata import clean_name

__all__ = ["Chunker", "SentenceChunker", "estimate_tokens"]

_VERSION = 2
_MOST_COLUMN_CHARACTERS = 1000
_ROWS_CHARACTERS = 600  # as much as a hit shows, so that the column names are not cut off it


class Chunker(Protocol):
    """Cuts a document into the passages that are searched and cited."""

    @property
    def fingerprint(self) -> str:
        """Differs whenever the chunks might, so that the next sync cuts every document again."""

    def chunk(self, document: Document) -> list[Chunk]: ...


class SentenceChunker:
    """Packs short paragraphs together and splits long ones evenly, never across a heading or a page.

    A chunk has at most `size_tokens`. Where a paragraph is split, up to `overlap_tokens` of it are repeated.
    """

    def __init__(self, size_tokens: int, overlap_tokens: int) -> None:
        if size_tokens < 8 or not 0 <= overlap_tokens <= size_tokens // 2:
            raise InvalidRequestError("a chunk needs at least 8 tokens, and its overlap may be at most half of them")
        self._size, self._overlap = size_tokens, overlap_tokens
        self.fingerprint = f"sentences/{_VERSION}/{size_tokens}/{overlap_tokens}"

    def chunk(self, document: Document) -> list[Chunk]:
        source, blocks = document.source, document.blocks
        if source is None:
            source = _JoinedBlocks(blocks)
            blocks = source.blocks
        text = source.text
        splitter = Splitter(text, self._size, self._overlap)
        tables = _Tables(blocks, source)
        return [
            chunk
            for section in self._sections(blocks, splitter)
            for start, end in splitter.split(section.start, section.body, section.end)
            for chunk in tables.chunks(start, end, section.path)
        ]

    def split(self, text: str) -> list[str]:
        """The passages of a text that has no headings."""
        text = storable(text)
        return [text[start:end] for start, end in Splitter(text, self._size, self._overlap).split(0, 0, len(text))]

    def _sections(self, blocks: Sequence[Block], splitter: Splitter) -> Iterator[_Section]:
        """Joins a heading that has no text of its own to its neighbour, so that it is no passage by itself."""
        held = None
        for section in _sections_as_written(blocks):
            adjoins = held and held.page == section.page and not section.follows_gap
            if held and adjoins and held.is_bare:
                # A long run of headings, as in an outline, has to be cut somewhere.
                if splitter.count(held.start, section.body) < self._size * 3 // 4:
                    held = section._replace(start=held.start, follows_gap=held.follows_gap)
                    continue
            elif held and adjoins and section.is_bare and section.continues_overleaf:
                held = held._replace(end=section.end)
                continue
            if held:
                yield held
            held = section
        if held:
            yield held


class _Tables:
    """Makes chunks of spans, and gives any part of a table its column names."""

    def __init__(self, blocks: Sequence[Block], source: Source) -> None:
        self._rows = [block for block in blocks if block.columns]
        self._starts = [block.start for block in self._rows]
        self._source = source

    def chunks(self, start: int, end: int, headings: tuple[str, ...]) -> Iterator[Chunk]:
        text, location = self._source.text, self._source.locate(start, end)
        if location.bytes or not self._rows:  # What is cited by bytes must be what stands there.
            yield Chunk(text[start:end], headings, location, self._columns_at(start))
            return
        for low, high in pairwise([start, *self._cuts(start, end), end]):
            rows, columns = text[low:high].rstrip(), self._columns_at(low)
            yield Chunk(f"{columns}\n{rows}" if columns else rows, headings, self._source.locate(low, low + len(rows)))

    def _columns_at(self, offset: int) -> str | None:
        index = bisect_right(self._starts, offset) - 1
        if index < 0 or offset >= self._starts[index] + len(self._rows[index].text):
            return None
        return storable(" ".join((self._rows[index].columns or "").split())[:_MOST_COLUMN_CHARACTERS])

    def _cuts(self, start: int, end: int) -> Iterator[int]:
        for row in self._rows[bisect_right(self._starts, start) : bisect_right(self._starts, end - 1)]:
            room = max(_ROWS_CHARACTERS - len(row.columns or "") - 1, _ROWS_CHARACTERS // 2)
            if min(row.start + len(row.text), end) - start > room:
                yield (start := row.start)


class _Section(NamedTuple):
    """A heading and its text, or as much of that as is on one page."""

    start: int
    body: int  # where the heading ends
    end: int
    path: tuple[str, ...]
    page: int | None
    follows_gap: bool
    continues_overleaf: bool = False

    @property
    def is_bare(self) -> bool:
        return self.body == self.end


def _sections_as_written(blocks: Sequence[Block]) -> Iterator[_Section]:
    levels: list[int] = []
    path: tuple[str, ...] = ()
    start = body = end = blocks[0].start if blocks else 0
    page = blocks[0].page if blocks else None
    follows_gap = False
    for block in blocks:
        if block.level or block.follows_gap or block.page != page:
            if end > start:
                yield _Section(start, body, end, path, page, follows_gap, continues_overleaf=not block.level)
            start = body = block.start
            page, follows_gap = block.page, block.follows_gap
        end = block.start + len(block.text)
        if block.level:
            body = end
            depth = bisect_right(levels, block.level - 1)
            if name := clean_name(block.name or block.text):
                levels[depth:], path = [block.level], (*path[:depth], name)
            elif block.name == "":  # It ends the sections at its level, and opens none.
                levels[depth:], path = [], path[:depth]
    if end > start:
        yield _Section(start, body, end, path, page, follows_gap)


class _JoinedBlocks:
    """Stands in for the source of a document that has no lines: a place is a page or a paragraph."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks: list[Block] = []
        start = 0
        for block in blocks:
            if (text := block.text.strip()) or block.name:
                self.blocks.append(replace(block, text=text, start=start))
                start += len(text) + 2
        self.text = storable("\n\n".join(block.text for block in self.blocks))

    def locate(self, start: int, end: int) -> Location:
        block = self.blocks[bisect_right(self.blocks, start, key=lambda block: block.start) - 1]
        return Location(page=block.page, paragraph=block.paragraph)
