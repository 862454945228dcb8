"""What `brief`, `handoff` and `why` return. None of it is untrusted: such text gets a handle."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from bethink.api.codec import Result
from bethink.api.types.recall import Handle
from bethink.core.trust import Labels


@dataclass(frozen=True)
class Briefing(Result):
    text: str = ""  # for an agent to read; empty if there is nothing to tell
    sessions: tuple[str, ...] = ()  # those that it tells of
    quoted: tuple[str, ...] = ()  # the ids of the turns and notes that it draws on
    handles: tuple[Handle, ...] = ()
    labels: Labels = Labels()
    gaps: tuple[str, ...] = ()  # names the projects that exist, if the one asked for does not
    _keys = "... gaps? *labels"


@dataclass(frozen=True)
class Reason(Result):
    """A request under which a file was changed, and how the work on it ended."""

    changed_at: datetime
    request: str | None
    conclusion: str | None
    id: str  # for `show`: of the conclusion, or else of the change
    withheld: bool  # whether that turn is untrusted, so that only its id is given


@dataclass(frozen=True)
class SessionChanges(Result):
    session: str | None  # None if its whole log is untrusted
    harness: str
    project: str | None
    changed_at: datetime  # for the last time
    changes: int
    reasons: tuple[Reason, ...]  # those with the most changes, in their order


@dataclass(frozen=True)
class FileHistory(Result):
    path: str
    sessions: tuple[SessionChanges, ...]  # the latest first
    left_out: int  # sessions past the limit
    text: str
    quoted: tuple[str, ...] = ()  # the ids of the turns that it draws on
    labels: Labels = Labels()
    gaps: tuple[str, ...] = ()  # as of a briefing
    _keys = "... gaps? *labels"
