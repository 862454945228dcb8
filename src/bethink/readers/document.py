"""What a reader is, and what it returns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from datetime import datetime

    from bethink.core.records import Location


@dataclass(slots=True)
class Block:
    """A heading, or a stretch of text in which blank lines separate paragraphs."""

    text: str
    level: int = 0  # 1 for an outermost heading, 2 for one below it; 0 for anything else
    name: str | None = None  # a heading's words, where `text` holds markup as well
    page: int | None = None
    paragraph: int | None = None
    start: int = 0  # where `text` stands in the document's source, if it has one
    columns: str | None = None  # for rows of a table below its header: the header's text, on one line
    follows_gap: bool = False  # a part of the source before it is left out, and no passage may hold that


class Source(Protocol):
    """A document's whole text, and the way back from any part of it to the file."""

    @property
    def text(self) -> str: ...

    def locate(self, start: int, end: int) -> Location: ...


@dataclass(slots=True)
class Document:
    """A file's text in reading order, with what the file says about itself."""

    blocks: Sequence[Block]
    title: str | None = None
    aliases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    date: datetime | None = None  # with a time zone
    source: Source | None = None  # gives lines and bytes; the blocks are then slices of its text
    part_dates: Mapping[str, datetime] = field(default_factory=dict)  # by `Location.part`, where they differ


class Reader(Protocol):
    """Reads one format."""

    @property
    def type(self) -> str:
        """The format's name, as hits and the `type` filter spell it."""

    @property
    def version(self) -> int:
        """Raise it when the output changes, and the next sync reads the format's files again."""

    @property
    def suffixes(self) -> tuple[str, ...]:
        """Endings of file names, in lower case and with the dot."""

    def read(self, data: bytes) -> Document:
        """Raises `UnreadableFileError` with the reason if no text can be had."""


def reader_for(name: str, readers: Iterable[Reader]) -> Reader | None:
    """The reader with the longest suffix that ends the name, in any letter case. The earlier one wins a tie."""
    name = name.lower()
    best, longest = None, 0
    for reader in readers:
        for suffix in reader.suffixes:
            if len(suffix) > longest and name.endswith(suffix):
                best, longest = reader, len(suffix)
    return best
