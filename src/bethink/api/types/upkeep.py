"""What the calls of upkeep return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from bethink.api.codec import Result


@dataclass(frozen=True)
class Finding(Result):
    """Only a `fault` needs the owner. One that is `mended` was a fault until the check came upon it."""

    subject: str
    state: Literal["ok", "remark", "mended", "fault"]
    message: str
    remedy: str | None = None

    @classmethod
    def of_error(cls, subject: str, error: Exception, remedy: str) -> Finding:
        return cls(subject, "fault", str(error), remedy)


@dataclass(frozen=True)
class Checkup(Result):
    workspace: str
    findings: tuple[Finding, ...]
    _keys = "workspace ok findings"

    @property
    def faults(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.state == "fault"]

    @property
    def ok(self) -> bool:
        return not self.faults


@dataclass(frozen=True)
class Backup(Result):
    path: str
    plain: bool
    passages: int  # in a plain one, those of notes, identity and conversations
    bytes: int


@dataclass(frozen=True)
class Restored(Result):
    workspace: str
    made_at: str  # the time of the backup
    passages: int
    set_aside: str | None  # the folder with what the workspace held before
    stopped_daemon: bool


@dataclass(frozen=True)
class Reindexed(Result):
    passages: int
    vectors_missing: int
