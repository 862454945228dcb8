"""What the calls on memory return."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from bethink.api.codec import Result
from bethink.api.render import render_entries
from bethink.api.types.exchange import ImportedVouch
from bethink.api.types.notes import Note
from bethink.api.types.recall import Handle
from bethink.api.types.rules import Rule
from bethink.core.kinds import Kind
from bethink.core.projects import split_entry, written_entry
from bethink.core.trust import Labels


@dataclass(frozen=True)
class Saved(Result):
    """The outcome of one of the five actions."""

    action: str
    file: str  # where the text went
    text: str  # what to tell the caller
    id: str | None = None  # of the new note or entry, for `show` and `forget`
    labels: Labels = Labels()
    saved_as_note: bool = False  # an `add` that awaits the owner's review
    change: int | None = None  # in the history
    redacted: int = 0  # how many credentials were replaced by `[redacted]`
    only_in: str | None = None  # the project that it belongs to; None for all
    similar: tuple[Note, ...] = ()  # trusted notes that a new one may repeat or contradict
    handles: tuple[Handle, ...] = ()  # for such notes that are not trusted
    _keys = "... only_in? similar? handles? *labels"


@dataclass(frozen=True)
class IdentityFile(Result):
    name: str
    entries: tuple[str, ...]
    limit: int
    only_in: tuple[str | None, ...] = ()  # each entry's project; empty if all belong to all
    project: str | None = None  # whose sessions are given just these entries
    _keys = "... characters only_in? project?"

    @classmethod
    def of(cls, name: str, written: Sequence[str], limit: int, project: str | None = None) -> IdentityFile:
        texts, places = zip(*map(split_entry, written), strict=True) if written else ((), ())
        return cls(name, texts, limit, places, project) if any(places) else cls(name, texts, limit)

    @property
    def written(self) -> tuple[str, ...]:
        """The entries as they stand in the file, each with its project's marker."""
        return tuple(map(written_entry, self.entries, self.only_in)) if self.only_in else self.entries

    @property
    def characters(self) -> int:
        """The most that one session is given."""
        sizes = Counter[str | None]()
        for entry, only_in in zip_longest(self.entries, () if self.project else self.only_in):
            sizes[only_in] += len(entry)
        return sizes.pop(None, 0) + max(sizes.values(), default=0)

    @property
    def text(self) -> str:
        return render_entries(self.name, self.entries if self.project else self.written, self.characters, self.limit)


@dataclass(frozen=True)
class Identity(Result):
    memory: IdentityFile
    user: IdentityFile

    @property
    def text(self) -> str:
        """What a session is given at its start. It is empty while there is no entry."""
        return "\n\n".join(filter(None, (self.memory.text, self.user.text)))


@dataclass(frozen=True)
class Proposal(Result):
    """An `add` that became a note, or an untrusted note."""

    note: Note
    causes: tuple[str, ...]  # what had made its session untrusted or secret
    _keys = "*note ..."


@dataclass(frozen=True)
class WrittenFile(Result):
    """A file in a collection that carries the labels of the session that wrote it."""

    path: str
    written_at: str
    session: str
    harness: str
    labels: Labels
    causes: tuple[str, ...]
    _keys = "... *labels"


@dataclass(frozen=True)
class Review(Result):
    """What awaits the owner, oldest first. The adds come before the other notes."""

    notes: tuple[Proposal, ...]
    files: tuple[WrittenFile, ...]
    rules: tuple[Rule, ...] = ()  # best first
    vouches: tuple[ImportedVouch, ...] = ()
    _keys = "... vouches?"


@dataclass(frozen=True)
class Copy(Result):
    """A place where forgotten text, or a telling part of it, still stands."""

    kind: Literal[Kind, "log", "file", "backup"]
    about: str  # in words for the owner
    path: str | None = None
    id: str | None = None  # of a passage, which is in the catalog and the index as well
    session: str | None = None


@dataclass(frozen=True)
class Wording(Result):
    """A text that would be forgotten."""

    id: str
    kind: Kind
    text: str
    is_earlier: bool = False  # Only the history still has it.


@dataclass(frozen=True)
class Forgotten(Result):
    ids: tuple[str, ...]  # the passages that are gone
    copies: tuple[Copy, ...]
    would_go: tuple[Wording, ...] = ()  # of a dry run, which looks for no copies
    _keys = "forgotten=ids ... would_go?"
