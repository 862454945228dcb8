"""What the owner looks through: projects, whole conversations, and what sessions were given unasked."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from bethink.api.codec import Result
from bethink.api.render import one_line, warnings
from bethink.api.types.briefing import Briefing
from bethink.api.types.memory import Identity
from bethink.api.types.notes import Note
from bethink.api.types.sessions import Given, SessionSummary
from bethink.core.kinds import Verdict
from bethink.core.roles import Role
from bethink.core.trust import Labels
from bethink.core.wording import counted

# All but "search" are unasked: at a session's start, with a prompt, or after an error.
Occasion = Literal["identity", "briefing", "prompt", "remedy", "search"]


@dataclass(frozen=True)
class ProjectSummary(Result):
    key: str  # its remote, or else its folder; every call that takes a project takes this
    name: str
    sessions: int  # without subagents
    harnesses: tuple[str, ...]
    notes: int  # current ones that belong to it alone
    entries: int  # of identity, likewise
    last_active: datetime | None

    @property
    def text(self) -> str:
        last = f", last on {self.last_active.astimezone():%Y-%m-%d}" if self.last_active else ""
        return f"{one_line(self.key)}: {counted(self.sessions, 'session')}{last}, {counted(self.notes, 'note')}"


@dataclass(frozen=True)
class BusyFile(Result):
    path: str  # from the top of the checkout
    changes: int
    sessions: int
    changed_at: datetime  # for the last time


@dataclass(frozen=True)
class ProjectOverview(Result):
    summary: ProjectSummary
    briefing: Briefing  # that its next session will get
    is_briefed: bool  # false if the config turns briefings off
    identity: Identity  # the entries that its sessions get
    notes: tuple[Note, ...]  # its own, the latest first
    sessions: tuple[SessionSummary, ...]  # the latest first
    files: tuple[BusyFile, ...]  # the most changed first

    @property
    def text(self) -> str:
        parts = (
            [self.summary.text],
            [self.identity.text],
            [self.briefing.text],
            [f"Note {note.id}: {one_line(note.text)}" for note in self.notes],
            [each.text for each in self.sessions],
            [f"{one_line(each.path)}: {counted(each.changes, 'change')}" for each in self.files],
        )
        return "\n\n".join(filter(None, map("\n".join, parts)))


@dataclass(frozen=True)
class Turn(Result):
    """One whole turn, however many passages it is stored as."""

    id: str  # of its first passage, for `mark` and `forget`
    number: int  # from 0
    role: Role | None
    who: str | None
    created_at: datetime
    text: str
    labels: Labels
    status: Verdict | None = None
    reason: str | None = None
    _keys = "... status? reason? *labels"


@dataclass(frozen=True)
class LabelRise(Result):
    """A moment at which a session read something untrusted or secret."""

    time: datetime
    before_turn: int  # the number of the first turn that came after it
    cause: str
    source: str | None  # what can be vouched for, if that is known
    vouched: bool  # so that it no longer taints
    labels: Labels
    _keys = "... *labels"


@dataclass(frozen=True)
class Delivery(Result):
    """What bethink gave a session at one moment."""

    time: datetime
    before_turn: int
    occasion: Occasion
    characters: int | None  # None for a search
    given: tuple[Given, ...]
    gone: int  # passages that have since changed or left
    opened: tuple[str, ...] = ()  # the ids of those that the session went on to open
    withheld: tuple[str, ...] = ()  # of those for which it got only a handle, since they were untrusted
    muted: tuple[str, ...] = ()  # and of those that are no longer given unasked
    query: str | None = None  # of a search; empty once it has been forgotten


@dataclass(frozen=True)
class Transcript(Result):
    """Some consecutive turns of a conversation. Its rises, deliveries and subagents are those of the whole."""

    session: str
    harness: str
    summary: SessionSummary | None  # None while no log of it has been read
    labels: Labels
    total: int  # turns
    turns: tuple[Turn, ...]
    found: int | None  # the number of the turn that was asked for by id
    rises: tuple[LabelRise, ...]  # the earliest first
    deliveries: tuple[Delivery, ...]
    subagents: tuple[SessionSummary, ...]
    _keys = "... *labels"

    @property
    def text(self) -> str:
        lines = [self.summary.text if self.summary else f"Session {one_line(self.session)} has no turns yet."]
        for turn in self.turns:
            rises = (each for each in self.rises if each.before_turn == turn.number and not each.vouched)
            lines += [f"\n! {', '.join(warnings(each.labels))}: {one_line(each.cause)}" for each in rises]
            facts = (turn.role, f"{turn.created_at.astimezone():%Y-%m-%d %H:%M}", *warnings(turn.labels), turn.status)
            lines.append(f"\n[{turn.number}] {' · '.join(filter(None, facts))} · id {turn.id}")
            lines += [f"    {line}" for line in turn.text.splitlines()]
        if self.turns and (following := self.turns[-1].number + 1) < self.total:
            lines.append(f"\n({counted(self.total - following, 'more turn')}: start at {following}.)")
        return "\n".join(lines)


@dataclass(frozen=True)
class VouchPreview(Result):
    """What a vouch would do. Nothing has changed."""

    source: str  # as it would be recorded
    meaning: str  # whom that would trust
    sessions: int  # that would become clean
    characters: int  # that would be released
    passages: int
    examples: tuple[Given, ...]  # of those passages: notes and documents, then the longest turns

    @property
    def text(self) -> str:
        return "\n".join(
            [
                f"Vouching for {one_line(self.source)} {one_line(self.meaning)}.",
                f"It would clean {counted(self.sessions, 'session')}, and release "
                f"{counted(self.characters, 'character')} in {counted(self.passages, 'passage')}.",
                *(f"  {each.id}: {one_line(each.opening)}" for each in self.examples),
            ]
        )


@dataclass(frozen=True)
class DailyCost(Result):
    day: str  # as in 2026-06-17
    harness: str
    occasion: Occasion
    times: int
    characters: int


@dataclass(frozen=True)
class InjectedLine(Result):
    passage: Given
    times: int  # that it was given in the period
    withheld: int  # how many of those gave only a handle for it
    opened: int  # after how many of those the session opened it
    last_given: datetime | None
    muted: bool
    _keys = "*passage ..."


@dataclass(frozen=True)
class Cost(Result):
    """What sessions were given unasked, and which of it they used."""

    first_day: str
    last_day: str
    days: tuple[DailyCost, ...]  # the earliest first
    sessions: int
    lines_given: int  # different ones, apart from identity
    lines_opened: int
    lines: tuple[InjectedLine, ...]  # the most often given first, up to the limit
    truncated: bool
    muted: tuple[InjectedLine, ...]  # all, whenever they were given
    _keys = "characters ..."

    @property
    def characters(self) -> int:
        return sum(each.characters for each in self.days)

    @property
    def text(self) -> str:
        def line(each: InjectedLine) -> str:
            use = f"given {each.times}, opened {each.opened}" + ", muted" * each.muted
            return f"{each.passage.id} ({use}): {one_line(each.passage.opening)}"

        return "\n".join(
            [
                f"{counted(self.characters, 'character')} given to {counted(self.sessions, 'session')} "
                f"from {self.first_day} to {self.last_day}.",
                *(f"{each.day} {one_line(each.harness)} {each.occasion}: {each.characters:,}" for each in self.days),
                *map(line, dict.fromkeys((*self.lines, *self.muted))),
            ]
        )


@dataclass(frozen=True)
class Muting(Result):
    id: str
    muted: bool  # as it is now
    text: str  # what to tell the caller


@dataclass(frozen=True)
class Revision(Result):
    text: str  # opaque; only its being different means something
