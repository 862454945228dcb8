from __future__ import annotations

import os
from typing import TYPE_CHECKING

from bethink.harnesses.cursor.places import transcripts_of
from bethink.harnesses.sessions import Sessions, Shell

if TYPE_CHECKING:
    from pathlib import Path


def _shell() -> Shell | None:
    session = os.environ.get("CURSOR_CONVERSATION_ID") or None
    logs = tuple(transcripts_of(session)) if session else ()
    return Shell("cursor", session, logs) if session or os.environ.get("CURSOR_AGENT") else None


def _subagent_logs(path: Path) -> list[Path]:
    return sorted(path.parent.glob("subagents/*.jsonl")) if path.stem == path.parent.name else []


def _is_spilled_output(folder: str) -> bool:
    return os.path.basename(folder) in ("agent-tools", "terminals") and f"{os.sep}.cursor{os.sep}projects" in folder


sessions = Sessions(
    _shell,
    names_parents=False,
    resume="cursor-agent --resume {}",
    subagent_logs=_subagent_logs,
    is_spilled_output=_is_spilled_output,
)
