"""A rule that is proposed to the owner."""

from __future__ import annotations

from dataclasses import dataclass

from bethink.api.codec import Result


@dataclass(frozen=True)
class RuleQuote(Result):
    """A sentence in which the owner asked for it."""

    text: str
    id: str  # of the turn, for `show` and `forget`
    session: str
    harness: str
    created_at: str


@dataclass(frozen=True)
class Rule(Result):
    id: str  # for `promote` and `discard`
    text: str  # the owner's own words
    quotes: tuple[RuleQuote, ...]  # the source of `text`, then the latest of each session
    reason: str  # why it is proposed
    sessions: int  # how many asked for it
    project: str | None = None  # if they were all in one
