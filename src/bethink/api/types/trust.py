"""Where taint comes from, and what vouching did."""

from __future__ import annotations

from dataclasses import dataclass

from bethink.api.codec import Result
from bethink.api.render import one_line
from bethink.api.types.notes import Note
from bethink.core.taint import UNKNOWN_NAME
from bethink.core.wording import counted


@dataclass(frozen=True)
class TaintSource(Result):
    source: str  # "unknown" stands for all that cannot be named
    sessions: int  # that it reached, subagents included
    characters: int  # that it hides from clean sessions, alone or with other sources
    vouched: bool
    releases: int | None = None  # with `explain`: the characters that vouching for it would release now
    meaning: str | None = None  # with `explain`: whom that would trust
    _keys = "... releases? meaning?"

    @property
    def text(self) -> str:
        reach = f"{one_line(self.source)}: {counted(self.sessions, 'session')}"
        if self.vouched:
            return f"{reach}, vouched for"
        hides = f"{reach}, hides {counted(self.characters, 'character')}"
        if self.meaning is None:
            return hides
        if self.source == UNKNOWN_NAME:
            return f"{hides}\n  {self.meaning.capitalize()}."
        return f"{hides}\n  Vouching would release {self.releases:,} now. It {one_line(self.meaning)}."


@dataclass(frozen=True)
class TaintSources(Result):
    sources: tuple[TaintSource, ...]  # the one that hides the most comes first
    vouches: tuple[str, ...] = ()  # with `explain`: as the owner gave them
    characters: int | None = None  # with `explain`: all that sources hide, which no untrusted collection's text is
    _keys = "sources vouches? characters?"

    @property
    def text(self) -> str:
        lines = [each.text for each in self.sources] or ["No source taints any session."]
        return "\n".join([*lines, *(f"You vouch for {one_line(name)}" for name in self.vouches)])


@dataclass(frozen=True)
class Vouched(Result):
    """The outcome of `vouch` or `withdraw`."""

    source: str
    vouched: bool
    meaning: str
    sessions: int  # that became clean, or tainted again
    characters: int  # that were released, or hidden again
    for_review: tuple[Note, ...] = ()  # the entries that left identity
    change: int | None = None  # in the history; None if nothing changed

    @property
    def text(self) -> str:
        name, sessions = one_line(self.source), counted(self.sessions, "session")
        characters = counted(self.characters, "character")
        if self.vouched:
            return (
                f"Vouched for {name}. This {one_line(self.meaning)}.\nClean again: {sessions}. Released: {characters}."
            )
        review = f"\nEntries that left identity for `bethink memory review`: {len(self.for_review)}."
        return f"Withdrew {name}. Tainted again: {sessions}. Hidden: {characters}." + review * bool(self.for_review)
