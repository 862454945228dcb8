"""What a harness needs in its files, and where it keeps its logs."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bethink.harnesses.settings.entries import Hook
from bethink.harnesses.settings.files import FileEdit, OwnFile, SettingsFile
from bethink.harnesses.settings.launcher import Launcher, is_our_hook

NAME = "bethink"  # of the MCP server and the plugin; the policy knows bethink's own tools by it

_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact", "Stop")
_MATCHERS = {
    "PostToolUse": "Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|apply_patch",  # the tools that write files
    "PostToolUseFailure": "Bash|PowerShell",
}
_HOOK_SECONDS = 30  # The hook keeps its own, shorter deadline.


@dataclass(frozen=True)
class LogFolder:
    """A folder of conversation logs. The files beside them hold what tools fetched, so only `include` is read."""

    collection: str
    folder: Path  # or one database, which exists
    include: tuple[str, ...]


@dataclass(frozen=True)
class Setup:
    title: str
    files: Sequence[SettingsFile | OwnFile]
    logs: Sequence[LogFolder]
    next_step: str
    programs: Sequence[str] = ()  # its commands, if no well-known program has the same name
    traces: Sequence[Path] = ()  # files or folders that it makes by itself
    # For `doctor`: what else in its settings keeps bethink from working, each with its remedy.
    hindrances: Callable[[], Iterable[tuple[str, str]]] = tuple
    plugin: Callable[[], Sequence[str]] = tuple  # the command of a plugin that the owner has installed instead

    def evidence(self) -> str | None:
        """The path that shows the harness to be on this machine."""
        settings = (file.path for file in self.files if isinstance(file, SettingsFile))
        traces = (str(path) for path in (*self.traces, *settings) if os.path.exists(path))
        return next(filter(None, map(shutil.which, self.programs)), None) or next(traces, None)

    def installation(self) -> list[FileEdit]:
        return [change for file in self.files for change in file.installation()]

    def removal(self) -> list[FileEdit]:
        return [change for file in reversed(self.files) for change in file.removal()]

    def apply(self, changes: Sequence[FileEdit]) -> None:
        """Make all of the changes or, if one fails, none."""
        with contextlib.ExitStack() as undoing:
            for change in changes:
                change.make()
                undoing.callback(FileEdit(change.path, change.new, change.old).make)
            undoing.pop_all()
        for folder in {file.path.parent for file in self.files if isinstance(file, OwnFile)}:
            with contextlib.suppress(OSError):  # It goes only if it is empty.
                folder.rmdir()


Planner = Callable[[Launcher], Setup]


def hook_entries(launcher: Launcher, harness: str, *more_events: str, **command: object) -> list[Hook]:
    """After status 1 these harnesses go on, and tell the owner. `command` replaces the line for a shell."""
    command = command or {"command": launcher.hook_line(harness, on_failure=1)}
    handler = {"type": "command", **command, "timeout": _HOOK_SECONDS}
    return [Hook(event, handler, is_our_hook, _MATCHERS.get(event)) for event in (*_EVENTS, *more_events)]


def folder_in(variable: str) -> Path | None:
    value = os.environ.get(variable, "").strip()
    return Path(os.path.abspath(os.path.expanduser(value))) if value else None
