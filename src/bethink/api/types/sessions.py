"""The conversations that are known, and what each session recalled."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from bethink.api.codec import Form, Result
from bethink.api.render import one_line, warnings
from bethink.core.kinds import Kind, Verdict
from bethink.core.records import iso_time, to_datetime
from bethink.core.trust import Labels
from bethink.workspace.paths import printable_path

_SECONDS = Form(iso_time, lambda time: datetime.fromisoformat(time).timestamp(), str)


@dataclass(frozen=True)
class SessionSummary(Result):
    session: str
    harness: str
    title: str  # the harness's, or else the owner's first words
    project: str | None
    started_at: float
    ended_at: float
    turns: int
    labels: Labels  # the strictest of its own label and its turns'
    causes: tuple[str, ...]  # why its label rose
    parent: str | None
    is_subagent: bool
    path: str  # its log, which the harness may since have deleted
    resume: str | None  # a command for a POSIX shell, or a web address; None if it cannot be resumed
    status: Verdict | None = None  # the owner's mark
    reason: str | None = None
    _keys = "... status? reason? *labels"
    _forms: ClassVar = {"started_at": _SECONDS, "ended_at": _SECONDS, "path": Form(printable_path)}

    @property
    def text(self) -> str:
        """As an agent reads it."""
        facts = (self.harness, f"{to_datetime(self.ended_at):%Y-%m-%d %H:%M} UTC", self.project, *warnings(self.labels))
        facts += (self.status and f"marked {self.status}",)
        return one_line(f"Session {self.session} ({', '.join(filter(None, facts))}): {self.title}")


@dataclass(frozen=True)
class Marked(Result):
    """The owner's mark on a turn or a session, as it is now."""

    session: str
    harness: str
    id: str | None  # the turn's; None for the whole session
    status: Verdict | None  # None once it is taken off
    reason: str | None
    text: str  # what to tell the caller


@dataclass(frozen=True)
class Given(Result):
    """A passage that a recall returned, as it is labelled now."""

    id: str
    kind: Kind
    path: str | None
    opening: str  # its first words
    labels: Labels
    _keys = "... *labels"


@dataclass(frozen=True)
class LoggedRecall(Result):
    time: str
    query: str  # empty once it has been forgotten
    injected: bool  # given with a prompt, unasked
    given: tuple[Given, ...]
    gone: int  # hits whose passages have since changed or left


@dataclass(frozen=True)
class SessionRecalls(Result):
    """The log names no harness, so sessions that share an id are told of together."""

    session: str | None  # None for the owner
    harnesses: tuple[str, ...]
    title: str
    labels: Labels
    causes: tuple[str, ...]  # why its label rose
    recalls: tuple[LoggedRecall, ...]  # the latest first
    _keys = "session harnesses title *labels ..."
