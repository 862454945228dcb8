from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from bethink.harnesses.claude_code.hook import OUTER_SESSION
from bethink.harnesses.claude_code.own_memory import is_loaded_at_start, is_own_memory
from bethink.harnesses.sessions import Sessions, Shell, folders_of, logs_of

if TYPE_CHECKING:
    from pathlib import Path

_SESSION_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def _is_spilled_output(path: str) -> bool:
    """Whether a path is `SESSION/tool-results`. The folder can outlast `SESSION.jsonl`."""
    session, name = os.path.split(path)
    if name != "tool-results":
        return False
    return bool(_SESSION_ID.fullmatch(os.path.basename(session))) or os.path.exists(f"{session}.jsonl")


def _shell() -> Shell | None:
    session = os.environ.get("CLAUDE_CODE_SESSION_ID") or None
    logs = logs_of(session, "CLAUDE_CONFIG_DIR", ".claude", "projects/*/{}.jsonl")
    # CLAUDECODE is no sign: its editor extensions set that in the owner's terminals too.
    return Shell("claude-code", session, logs) if session or os.environ.get("CLAUDE_CODE_CHILD_SESSION") else None


def _subagent_logs(path: Path) -> list[Path]:
    folder = path.parent / path.stem / "subagents"
    return sorted(folder.rglob("agent-*.jsonl")) if os.path.isdir(folder) else []


sessions = Sessions(
    _shell,
    outer_variable=OUTER_SESSION,
    mcp_keys=("claudecode/toolUseId", ""),
    resume="claude --resume {}",
    one_a_log=True,
    log_folders=lambda: folders_of("CLAUDE_CONFIG_DIR", ".claude", "projects"),
    subagent_name="{}/agent-{}".format,
    subagent_logs=_subagent_logs,
    is_spilled_output=_is_spilled_output,
    is_own_memory=is_own_memory,
    is_loaded_at_start=is_loaded_at_start,
)
