"""The conversations that are known, and what each session recalled."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from bethink.paths import printable_path
from bethink.records import Kind
from bethink.trust import Labels


@dataclass(frozen=True)
class SessionSummary:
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

    def to_dict(self) -> dict[str, Any]:
        values = vars(self) | self.labels.to_dict() | {"causes": list(self.causes), "path": printable_path(self.path)}
        for key in ("started_at", "ended_at"):
            values[key] = datetime.fromtimestamp(getattr(self, key), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        del values["labels"]
        return values

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> SessionSummary:
        values = {name: data[name] for name in cls.__annotations__ if name != "labels"}
        values |= {name: datetime.fromisoformat(data[name]).timestamp() for name in ("started_at", "ended_at")}
        values |= {"causes": tuple(data["causes"]), "labels": Labels.from_dict(data)}
        return cls(**values)


@dataclass(frozen=True)
class Given:
    """A passage that a recall returned, as it is labelled now."""

    id: str
    kind: Kind
    path: str | None
    opening: str  # its first words
    labels: Labels

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "labels"} | self.labels.to_dict()


@dataclass(frozen=True)
class LoggedRecall:
    time: str
    query: str  # empty once it has been forgotten
    injected: bool  # given with a prompt, unasked
    given: tuple[Given, ...]
    gone: int  # hits whose passages have since changed or left

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"given": [each.to_dict() for each in self.given]}


@dataclass(frozen=True)
class SessionRecalls:
    """The log names no harness, so sessions that share an id are told of together."""

    session: str | None  # None for the owner
    harnesses: tuple[str, ...]
    title: str
    labels: Labels
    causes: tuple[str, ...]  # why its label rose
    recalls: tuple[LoggedRecall, ...]  # the latest first

    def to_dict(self) -> dict[str, Any]:
        return {
            "session": self.session,
            "harnesses": list(self.harnesses),
            "title": self.title,
            **self.labels.to_dict(),
            "causes": list(self.causes),
            "recalls": [each.to_dict() for each in self.recalls],
        }
