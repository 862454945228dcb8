"""Where a file stands in its checkout, which is the same in every worktree and clone of a repository."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

_WORKTREE = re.compile(r".*/(?:\.claude/worktrees|\.worktrees)/[^/]+", re.DOTALL)


class FilePlace(NamedTuple):
    path: str  # absolute, if the folder that it was named from is known
    inside: str  # the path from the top of its checkout; empty if it is in none
    elsewhere: str = ""  # that checkout, unless it is the one that the file was named from


def place_of(path: str, named_from: str) -> FilePlace:
    """A folder in no checkout, or one that is gone, counts as the top of its own."""
    own = checkout_of(named_from) or (named_from and os.path.normpath(named_from))
    top = checkout_of(path) or own
    if not os.path.isabs(path):
        return FilePlace(path, os.path.relpath(path, own) if own and path.startswith(own + os.sep) else path)
    if not top or not path.startswith(top.rstrip(os.sep) + os.sep):
        return FilePlace(path, "")
    return FilePlace(path, os.path.relpath(path, top), "" if top == own else top)


def checkout_of(path: str) -> str:
    """The top of the worktree or clone that holds a path, which need not exist. Empty if there is none."""
    if not os.path.isabs(path):
        return ""
    folder, home = os.path.normpath(path), os.path.expanduser("~")
    while not (os.path.exists(os.path.join(folder, ".git")) or _WORKTREE.fullmatch(folder)):
        folder, name = os.path.split(folder)
        if not name:
            return ""
    return "" if folder == home else folder  # A repository of dotfiles does not hold all that is under it.


def branch_at(folder: str) -> str:
    """The branch that is checked out there now, read without running git. Empty if there is none."""
    if not (top := checkout_of(folder)):
        return ""
    marker = os.path.join(top, ".git")
    own = marker if os.path.isdir(marker) else os.path.join(top, _first_line(marker).removeprefix("gitdir: "))
    return _first_line(os.path.join(own, "HEAD")).partition("ref: refs/heads/")[2]


def _first_line(path: str) -> str:
    if not os.path.isfile(path):  # Reading a pipe would never end.
        return ""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.readline(4096).strip()
    except OSError:
        return ""
