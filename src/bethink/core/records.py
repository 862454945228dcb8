"""The values that pass between readers, the catalog and recall."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from bethink.core.kinds import Kind, NoteStatus, traits_of
from bethink.core.roles import Role
from bethink.core.trust import Labels

__all__ = ["Chunk", "Location"]


@dataclass(frozen=True, slots=True)
class Location:
    """Where text stands in its file as that is on disk."""

    lines: tuple[int, int] | None = None  # from 1, inclusive
    bytes: tuple[int, int] | None = None  # half-open
    page: int | None = None  # from 1
    paragraph: int | None = None  # from 1; formats that have neither lines nor pages
    part: str | None = None  # in words: "slide 3", "sheet Costs, rows 4-9", or the name of a definition


@dataclass(frozen=True, slots=True)
class Chunk:
    """A passage-sized piece of a document."""

    text: str
    headings: tuple[str, ...] = ()  # outermost first
    location: Location = Location()
    columns: str | None = None  # the header of the table that it starts in, if `text` does not hold that


@dataclass(slots=True)
class Passage:
    """One occurrence of a text: its place, time and labels. Equal texts share none of these."""

    id: str  # the same whenever the same thing is indexed: see `passage_id`
    kind: Kind
    type: str  # the format, or a note's own type
    text: str
    created_at: float  # seconds since 1970, UTC
    labels: Labels  # its own when written; when read, joined with those of the collections that hold it
    position: int = 0  # from 0, without gaps, in its thread: a document's file, or a turn's session
    context: str = ""  # title and headings, and on a second line a table's columns; searched and embedded with the text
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
    only_in: str | None = None  # the project that a note or an entry belongs to; None for all
    status: NoteStatus = "current"
    superseded_by: str | None = None
    source_id: int | None = None
    session_id: int | None = None
    row: int = 0  # given by the catalog, never reused; the key of every index

    @property
    def thread(self) -> int | None:
        """What it shares with its neighbours: a file (positive) or a conversation (negative). A note has none."""
        thread = traits_of(self.kind).thread
        if thread == "conversation" and self.session_id is not None:
            return -self.session_id
        return self.source_id if thread == "file" else None

    @property
    def memory_file(self) -> str | None:
        """For a note, the file that holds it. For an identity entry, the file that holds or held it: its `ref`."""
        return self.ref if traits_of(self.kind).is_entry else traits_of(self.kind).file

    @property
    def written_in(self) -> str | None:
        """Which of the workspace's three files has its text now."""
        return traits_of(self.kind).file or self.memory_file


def passage_id(*identity: object) -> str:
    """An id that follows from what a passage is, so that it survives edits nearby and rebuilding."""
    return hashlib.sha256(ascii(identity).encode()).digest()[:8].hex()


def entry_id(file: str, text: str) -> str:
    return passage_id("identity", file, text)


def spoken_text(who: str | None, text: str) -> str:
    """A passage as the keyword index reads it: a question about a person should find what they said."""
    return f"{who}: {text}" if who else text


def embedded_text(context: str, who: str | None, text: str) -> str:
    """A passage as the models read it."""
    return f"{context}\n{spoken_text(who, text)}" if context else spoken_text(who, text)


def to_datetime(seconds: float) -> datetime:
    # `fromtimestamp` refuses dates before 1970 on Windows.
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds // 1)


def iso_time(seconds: float) -> str:
    return to_datetime(seconds).isoformat().replace("+00:00", "Z")
