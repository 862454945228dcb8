"""Claude Code's auto memory: files that it keeps for itself, and loads into later sessions."""

from __future__ import annotations

import os
import re

_MEMORY_FILE = re.compile(r"[/\\]projects[/\\]([^/\\]+)[/\\]memory[/\\](.+\.md)$", re.IGNORECASE)


def is_own_memory(path: str) -> bool:
    return bool(_MEMORY_FILE.search(path))


def is_loaded_at_start(path: str, log: str, folders: list[str]) -> bool:
    """Whether a session with this log, in this folder or repository, begins by reading the file.

    A project's folder there is its path with a dash for all but letters and digits.
    """
    found = _MEMORY_FILE.search(path)
    if not found or found[2].lower() != "memory.md":
        return False
    names = [os.path.basename(os.path.dirname(log)), *(re.sub("[^A-Za-z0-9]", "-", folder) for folder in folders)]
    return found[1].lower() in map(str.lower, names)
