"""Claude Code keeps a tool's long output in a file beside the log. That is no document of the owner's."""

from __future__ import annotations

import os
import re

_SESSION_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def is_spilled_output(path: str) -> bool:
    """Whether a path is `SESSION/tool-results`. The folder can outlast `SESSION.jsonl`."""
    session, name = os.path.split(path)
    if name != "tool-results":
        return False
    return bool(_SESSION_ID.fullmatch(os.path.basename(session))) or os.path.exists(f"{session}.jsonl")
