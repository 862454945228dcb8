"""What the calls on memory return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from bethink.api.codec import Result
from bethink.api.render import render_entries
from bethink.api.types.notes import Note
from bethink.api.types.rules import Rule
from bethink.core.kinds import Kind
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
    _keys = "... *labels"


@dataclass(frozen=True)
class IdentityFile(Result):
    name: str
    entries: tuple[str, ...]
    limit: int
    _keys = "... characters"

    @property
    def characters(self) -> int:
        return sum(map(len, self.entries))

    @property
    def text(self) -> str:
        return render_entries(self.name, self.entries, self.limit)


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


@dataclass(frozen=True)
class Copy(Result):
    """A place where forgotten text, or a telling part of it, still stands."""

    kind: Literal[Kind, "log", "file", "backup"]
    about: str  # in words for the owner
    path: str | None = None
    id: str | None = None  # of a passage, which is in the catalog and the index as well
    session: str | None = None


@dataclass(frozen=True)
class Forgotten(Result):
    ids: tuple[str, ...]  # the passages that are gone
    copies: tuple[Copy, ...]
    _keys = "forgotten=ids ..."
