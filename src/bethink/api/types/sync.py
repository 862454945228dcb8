"""What add and sync yield while they work, and the report that they end with."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from bethink.paths import printable_path


@dataclass(frozen=True)
class Progress:
    """Bytes while `reading`, passages while `embedding`, and questions while an evaluation is `asking`."""

    stage: Literal["reading", "embedding", "asking", "replaying"]
    done: int
    total: int


@dataclass(frozen=True)
class FileIndexed:
    """The file is stored, and can be recalled by keyword."""

    path: str
    passages: int


@dataclass(frozen=True)
class FileSkipped:
    path: str
    reason: str


@dataclass(frozen=True)
class FileRemoved:
    path: str


@dataclass
class SyncReport:
    """Counts are of files, unless named otherwise. In a dry run they say what would be done."""

    collections: list[str] = field(default_factory=list)
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    passages: int = 0  # newly stored
    embedded: int = 0  # texts that the model read
    vectors_missing: int = 0
    skipped: list[FileSkipped] = field(default_factory=list)
    other_types: Counter[str] = field(default_factory=Counter)  # files with no reader, by extension
    not_understood: Counter[str] = field(default_factory=Counter)  # records of logs, by what they were
    warnings: list[str] = field(default_factory=list)
    dry_run: bool = False

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "collections": list(self.collections),
            "skipped": [{"path": printable_path(each.path), "reason": each.reason} for each in self.skipped],
            "other_types": dict(self.other_types.most_common()),
            "not_understood": dict(self.not_understood.most_common()),
            "warnings": list(self.warnings),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> SyncReport:
        counters = {name: Counter(data[name]) for name in ("other_types", "not_understood")}
        return cls(**{**data, **counters, "skipped": [FileSkipped(**each) for each in data["skipped"]]})


@dataclass(frozen=True)
class SyncFinished:
    """Always the last event."""

    report: SyncReport


SyncEvent = Progress | FileIndexed | FileSkipped | FileRemoved | SyncFinished


@dataclass(frozen=True)
class Removal:
    """What left the index. The files themselves are never touched."""

    collections: list[str]
    files: int
    passages: int

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Removal:
        return cls(**data)
