"""What setting up one harness did, or would do, in words and as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from bethink.api.types.sync import SyncReport
from bethink.core.wording import counted
from bethink.harnesses.settings.files import FileEdit
from bethink.harnesses.settings.setup import Setup


@dataclass
class Outcome:
    name: str
    harness: Setup
    removes: bool
    is_done: bool = False
    changes: list[FileEdit] = field(default_factory=list)
    imported: list[SyncReport] = field(default_factory=list)
    error: str | None = None

    def plan(self) -> None:
        self.changes = self.harness.removal() if self.removes else self.harness.installation()

    def apply(self) -> None:
        self.plan()  # afresh, since a running harness rewrites its files often
        self.harness.apply(self.changes)
        self.is_done = True

    def to_dict(self) -> dict[str, Any]:
        return {
            "harness": self.name,
            "dry_run": not self.is_done,
            "changes": [{"path": str(change.path), "action": change.action} for change in self.changes],
            "logs": [] if self.removes else [str(logs.folder) for logs in self.harness.logs],
            "imported": [done.to_dict() for done in self.imported],
            "next": None if self.removes else self.harness.next_step,
        } | ({"error": self.error} if self.error else {})

    def lines(self) -> Iterator[str]:
        if self.is_done or not self.error:
            for each in self.changes:
                yield f"{each.action}d {each.path}" if self.is_done else f"would {each.action} {each.path}"
        if self.error:
            yield self.error
            return
        if not self.changes:
            yield f"bethink is {'not' if self.removes else 'already'} in the settings of {self.harness.title}."
        if self.removes:
            yield from ["Its plugin is still enabled: disable it there."] * bool(self.harness.plugin())
            yield "Its conversations stay indexed, and `bethink sync` reads new ones, until you `bethink remove` them."
        elif self.is_done:
            yield from self._import_lines()
            yield self.harness.next_step
        else:
            yield from (f"would import the conversations in {logs.folder}" for logs in self.harness.logs)

    def _import_lines(self) -> Iterator[str]:
        for logs, done in zip(self.harness.logs, self.imported, strict=True):
            read = f"{counted(done.added + done.updated, 'log')} ({counted(done.passages, 'passage')})"
            skipped = f"; `bethink status` lists the {len(done.skipped):,} skipped" if done.skipped else ""
            yield f"imported {read} from {logs.folder}{skipped}"
        if any(done.vectors_missing for done in self.imported):
            yield "Keyword recall works now. The daemon makes the vectors once a session starts it."
