"""The values that pass between readers, the catalog and recall."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, get_args

from bethink.trust import Labels

__all__ = ["Chunk", "Location"]

Kind = Literal["document", "turn", "note", "identity", "moved", "dropped"]
KINDS: tuple[Kind, ...] = get_args(Kind)

# `error` is what a tool reported when one of the assistant's calls failed.
Role = Literal["owner", "assistant", "call", "error", "other"]


@dataclass(frozen=True, slots=True)
class Location:
    """Where text stands in its file as that is on disk."""

    lines: tuple[int, int] | None = None  # from 1, inclusive
    bytes: tuple[int, int] | None = None  # half-open
    page: int | None = None  # from 1
    paragraph: int | None = None  # from 1; formats that have neither lines nor pages


@dataclass(frozen=True, slots=True)
class Chunk:
    """A passage-sized piece of a document."""

    text: str
    headings: tuple[str, ...] = ()  # outermost first
    location: Location = Location()


@dataclass(slots=True)
class Passage:
    """One occurrence of a text: its place, time and labels. Equal texts share none of these."""

    id: str  # the same whenever the same thing is indexed: see `store.passages.passage_id`
    kind: Kind
    type: str  # the format, or a note's own type
    text: str
    created_at: float  # seconds since 1970, UTC
    labels: Labels  # its own when written; when read, joined with those of the collections that hold it
    position: int = 0  # from 0, without gaps, in its thread: a document's file, or a turn's session
    context: str = ""  # title and headings, searched and embedded with the text
    aliases: str = ""  # other names for it, found by keyword alone
    embed: bool = True
    heading: str | None = None
    location: Location = Location()
    tags: tuple[str, ...] = ()
    project: str | None = None
    who: str | None = None
    role: Role | None = None
    epoch: int | None = None
    record: int | None = None
    ref: str | None = None
    pinned: bool = False
    importance: float | None = None
    source_id: int | None = None
    session_id: int | None = None
    row: int = 0  # given by the catalog, never reused; the key of every index
