"""A project is a repository, in all its worktrees and clones. A folder in no repository is a project of its own."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from bethink.core.addresses import repository_at
from bethink.core.repositories import clone_mark, origin_of, outside_worktree

ALL = ("all", "*")  # in the place of a project: every one

_LONGEST_POINTER = 4096
_MOST_CLONES_OF_CLONES = 8
_REPOSITORY_NAME = re.compile(r"[\w-]+(?:\.[\w-]+)+/[^\s:]+")
_MARKED_ENTRY = re.compile(r"\[only in ([^\]\n]*[^\]\s])\]\s+(\S.*)", re.DOTALL)


@dataclass(frozen=True)
class Project:
    """All that one project goes by. The default stands for none, and is false."""

    key: str = ""  # its remote, as in `github.com/acme/shop`, or else its folder
    folders: tuple[str, ...] = ()  # the `project` values of its turns
    names: tuple[str, ...] = ()  # what the `only_in` of its notes and entries may be
    other_collections: tuple[int, ...] = ()  # the ids of those that belong to other projects
    collections: tuple[int, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.key)

    @property
    def name(self) -> str:
        return short_name(self.key)

    def has_turn(self, project: str | None) -> bool:
        return project in self.folders

    def is_given(self, only_in: str | None) -> bool:
        return only_in is None or only_in in self.names


class Sighting(NamedTuple):
    """What a folder was once seen to be."""

    folder: str
    key: str
    clone: str = ""  # tells this clone from a later one in the same place, and stays with it when it is moved


def short_name(project: str) -> str:
    return re.split(r"[/\\]", project.rstrip("/\\"))[-1] or project


def sighting_of(folder: str) -> Sighting:
    """As things are on this machine now. A log may give a repository's address in the place of a folder."""
    if not os.path.isabs(folder):
        return Sighting(folder, _named_repository(folder) or folder)
    root = project_of(folder) or folder
    if not _is_repository(root) or is_catch_all(_real(root)):
        return Sighting(folder, _real(root))
    return Sighting(folder, _key_of(root), clone_mark(root))


def _named_repository(name: str) -> str:
    return repository_at(f"https://{name}" if _REPOSITORY_NAME.fullmatch(name) else name) if "/" in name else ""


def _key_of(root: str) -> str:
    """A clone of a folder is that folder's project."""
    for _ in range(_MOST_CLONES_OF_CLONES):
        if not (origin := origin_of(root)):
            break
        if not origin.startswith(("/", ".", "file://")):
            return repository_at(origin) or _real(root)
        place = os.path.normpath(os.path.join(root, origin.removeprefix("file://")))
        root = place.removesuffix(os.sep + ".git")
    return _real(root)


def _real(folder: str) -> str:
    """With links resolved, as text that a catalog can hold."""
    return os.path.realpath(folder.replace("\0", "\ufffd")).encode(errors="replace").decode()


def project_of(folder: str) -> str | None:
    """The `project` value of a turn: the clone that its folder is in, or that its worktree belongs to."""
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
    target = Path(os.path.normpath(marker.parent / pointer.replace("\0", "")))
    if target.parent.name != "worktrees":
        return None  # a submodule, which is a project of its own
    common = target.parent.parent
    return common.parent if common.name in (".git", ".bare") else common


def is_in_repository(folder: str) -> bool:
    return bool(folder) and _is_repository(project_of(folder) or folder)


def _is_repository(root: str) -> bool:
    return os.path.exists(os.path.join(root, ".git")) or os.path.isfile(os.path.join(root, "HEAD"))


def is_catch_all(key: str) -> bool:
    """Programs start in the home folder or the root when they are working on nothing in particular."""
    return key in (os.sep, os.path.realpath(os.path.expanduser("~")))


def written_entry(text: str, only_in: str | None) -> str:
    """An identity entry as it stands in its file and in the history."""
    if only_in is None:
        return text
    escaped = re.sub(r"[%\]\n]|\s$", lambda found: quote(found[0]), only_in)
    return f"[only in {escaped}] {text}"


def split_entry(entry: str) -> tuple[str, str | None]:
    """Its text, and the project that it belongs to."""
    found = _MARKED_ENTRY.fullmatch(entry)
    parts = (found[2], unquote(found[1])) if found else (entry, None)
    return parts if written_entry(*parts) == entry else (entry, None)
