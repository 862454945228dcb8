from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from bethink.harnesses.sessions import Sessions, Shell

if TYPE_CHECKING:
    from pathlib import Path

_SHORT_ID = 8  # A log's name ends with so much of its session's id.
_OWN_MEMORY = re.compile(r"[/\\]\.gemini[/\\]tmp[/\\][^/\\]+[/\\]memory[/\\].+\.md$")


def root() -> str:
    """The variable stands for the home folder, and not for the one in it."""
    home = os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")
    return os.path.abspath(os.path.join(home, ".gemini"))


def _subagent_logs(log: Path) -> list[Path]:
    short = log.stem[-_SHORT_ID:]
    is_main = log.parent.name == "chats" and log.name.startswith("session-") and short.isalnum()
    return sorted(log.parent.glob(f"{short}*/*.jsonl")) if is_main else []


def _is_loaded_at_start(path: str, log: str, folders: list[str]) -> bool:
    """A project's memory is beside its `chats`."""
    index = os.path.join(os.path.dirname(os.path.dirname(log)), "memory", "MEMORY.md")
    return bool(log) and os.path.realpath(index) == os.path.realpath(path)


sessions = Sessions(
    lambda: Shell("gemini", None) if os.environ.get("GEMINI_CLI") == "1" else None,
    runs_hooks_in_shell=False,
    tells_of_compactions=False,
    mcp_additions=("wait_for_previous",),
    resume="gemini --resume {}",
    log_folders=lambda: (os.path.join(root(), "tmp"),),
    subagent_logs=_subagent_logs,
    is_own_memory=lambda path: bool(_OWN_MEMORY.search(path)),
    is_loaded_at_start=_is_loaded_at_start,
)
