"""Compare real paths. Many file systems ignore case, and some the form of an accent, so a file has many spellings."""

from __future__ import annotations

import os
import sys
import unicodedata


def folded(path: str) -> str:
    """The same for all the spellings that any file system takes for one."""
    return path.lower() if path.isascii() else unicodedata.normalize("NFD", path.upper().casefold())


def is_same_path(one: str, other: str) -> bool:
    if one == other:
        return True
    if folded(one) != folded(other):
        return False
    try:
        return os.path.samefile(one, other)
    except (OSError, ValueError):
        return _ignores_spelling(one, other)


def path_below(folder: str, path: str) -> str | None:
    """The rest of `path` after `folder`: empty for the folder itself, and None for a path outside it."""
    folder = folder.rstrip(os.sep)
    depth = folder.count(os.sep) + 1
    names = path.split(os.sep, depth)
    return "".join(names[depth:]) if is_same_path(folder, os.sep.join(names[:depth])) else None


def paths_overlap(one: str, other: str) -> bool:
    """Whether either is the other, or lies in it."""
    return path_below(one, other) is not None or path_below(other, one) is not None


def _ignores_spelling(one: str, other: str) -> bool:
    """For paths of which at least one is missing."""
    if os.path.lexists(one) or os.path.lexists(other):
        return False
    if os.path.basename(one) == os.path.basename(other):
        return is_same_path(os.path.dirname(one), os.path.dirname(other))
    return sys.platform in ("darwin", "win32")
