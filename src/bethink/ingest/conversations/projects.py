"""Matches folders against the patterns that leave projects out."""

from __future__ import annotations

import os
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import PurePath


def matches_folder(place: str, patterns: Sequence[str]) -> bool:
    """Whether a pattern matches the folder or one above it. A pattern without a slash matches a folder's name."""
    if not place or not patterns:
        return False
    folders = [PurePath(place), *PurePath(place).parents]
    for pattern in (os.path.normpath(os.path.expanduser(pattern)) for pattern in patterns if pattern):
        names = (str(folder) if os.sep in pattern else folder.name for folder in folders)
        if any(name == pattern or fnmatch(name, pattern) or fnmatch(f"{name}/", pattern) for name in names):
            return True
    return False
