"""What add and sync yield while they work, and the report that they end with."""

from __future__ import annotations

import shlex
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from bethink.api.codec import Result
from bethink.core.trust import Labels
from bethink.core.wording import counted
from bethink.workspace.paths import printable_path

NOTHING_READ = "no file was read"


@dataclass(frozen=True)
class Progress(Result):
    """Bytes while `reading`, passages while `embedding`, and questions while an evaluation is `asking`."""

    stage: Literal["reading", "embedding", "asking", "replaying", "paused"]
    done: int
    total: int
    _event = "progress"


@dataclass(frozen=True)
class FileIndexed(Result):
    """The file is stored, and can be recalled by keyword."""

    path: str
    passages: int
    _event = "indexed"


@dataclass(frozen=True)
class FileSkipped(Result):
    path: str
    reason: str
    _event = "skipped"


@dataclass(frozen=True)
class FileRemoved(Result):
    path: str
    _event = "removed"


@dataclass(frozen=True)
class Kept(Result):
    """What bethink held on to, at or below `path`, since nobody had told it to let go."""

    what: Literal["conversations", "labels"]
    path: str
    count: int  # of conversations, or of files and folders
    labels: Labels  # those that were kept, or that the conversations have at the least
    _keys = "what path count *labels text"

    @property
    def subject(self) -> str:
        if self.what == "conversations":
            return f"the only copy of {counted(self.count, 'conversation')} from {self.path}"
        places = self.path if self.count == 1 else f"{self.count:,} files or folders in {self.path}"
        return f"the labels ({self.labels.sensitivity}{', untrusted' * self.labels.untrusted}) of {places}"

    @property
    def text(self) -> str:
        """One sentence, which says how to let go."""
        if self.what == "conversations":
            return (
                f"kept {self.subject}; to delete: bethink remove --file {shlex.quote(self.path)} --drop-conversations"
            )
        return f"kept {self.subject}; to loosen them, add it with the labels that you want and --loosen-labels"


@dataclass
class SyncReport(Result):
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
    other_types: Counter[str] = field(default_factory=Counter)  # files of types that are not read, by extension
    not_understood: Counter[str] = field(default_factory=Counter)  # records of logs, by what they were
    warnings: list[str] = field(default_factory=list)
    dry_run: bool = False
    kept: tuple[Kept, ...] = ()  # each is among the warnings too
    # Those of `other_types` that would be read with `code=True`, and with the `ocr` extra.
    code_left_out: Counter[str] = field(default_factory=Counter)
    images_left_out: Counter[str] = field(default_factory=Counter)
    _keys = "collections added updated unchanged removed passages embedded vectors_missing skipped=_skipped ... kept?"

    @property
    def _skipped(self) -> list[FileSkipped]:
        return [FileSkipped(printable_path(each.path), each.reason) for each in self.skipped]


@dataclass(frozen=True)
class SyncFinished(Result):
    """Always the last event."""

    report: SyncReport
    _event = "synced"


SyncEvent = Progress | FileIndexed | FileSkipped | FileRemoved | SyncFinished


@dataclass(frozen=True)
class Removal(Result):
    """What left the index. The files themselves are never touched."""

    collections: list[str]
    files: int
    passages: int
    kept: tuple[Kept, ...] = ()
    _keys = "... kept?"
