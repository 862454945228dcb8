"""What the calls of upkeep return."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Finding:
    """Only a `fault` needs the owner. One that is `mended` was a fault until the check came upon it."""

    subject: str
    state: Literal["ok", "remark", "mended", "fault"]
    message: str
    remedy: str | None = None

    @classmethod
    def of_error(cls, subject: str, error: Exception, remedy: str) -> Finding:
        return cls(subject, "fault", str(error), remedy)


@dataclass(frozen=True)
class Checkup:
    workspace: str
    findings: tuple[Finding, ...]

    @property
    def faults(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.state == "fault"]

    @property
    def ok(self) -> bool:
        return not self.faults

    def to_dict(self) -> dict[str, Any]:
        return {"workspace": self.workspace, "ok": self.ok, "findings": [asdict(each) for each in self.findings]}


@dataclass(frozen=True)
class Backup:
    path: str
    plain: bool
    passages: int  # in a plain one, those of notes, identity and conversations
    bytes: int

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Backup:
        return cls(**data)


@dataclass(frozen=True)
class Restored:
    workspace: str
    made_at: str  # the time of the backup
    passages: int
    set_aside: str | None  # the folder with what the workspace held before
    stopped_daemon: bool

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Reindexed:
    passages: int
    vectors_missing: int

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Reindexed:
        return cls(**data)
