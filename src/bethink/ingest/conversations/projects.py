"""A turn's project: the repository that its folder is in, or that its worktree belongs to."""

from __future__ import annotations

import os
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path, PurePath

from bethink.core.repositories import outside_worktree

_LONGEST_POINTER = 4096


def project_of(folder: str) -> str | None:
    """A folder in no repository is its own project, and so is a name that is no path on this machine."""
    folder = outside_worktree(folder)
    if not os.path.isabs(folder):
        return folder or None
    start = Path(os.path.normpath(folder))
    for candidate in (start, *start.parents):
        marker = candidate / ".git"
        if os.path.isdir(marker):
            # A repository of dotfiles does not make one project of everything under the home folder.
            return str(start if candidate == Path(os.path.expanduser("~")) else candidate)
        if os.path.isfile(marker):
            return str(_main_repository(marker) or candidate)
    return str(start)


def _main_repository(marker: Path) -> Path | None:
    """A worktree's `.git` is a file that points to `REPOSITORY/.git/worktrees/NAME`."""
    try:
        with marker.open(encoding="utf-8", errors="replace") as file:
            pointer = file.readline(_LONGEST_POINTER).removeprefix("gitdir:").strip()
    except OSError:
        return None
    target = Path(os.path.normpath(marker.parent / pointer))
    if target.parent.name != "worktrees":
        return None  # a submodule, which is a project of its own
    common = target.parent.parent
    return common.parent if common.name in (".git", ".bare") else common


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
