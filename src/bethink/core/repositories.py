"""Which repository a folder is a clone of, read from git's files without running git."""

from __future__ import annotations

import os
import re

from bethink.core.addresses import repository_at, repository_name

# Where Claude Code and many people keep worktrees, which are often deleted before their log is read.
_WORKTREE_FOLDER = re.compile(r"[/\\](?:\.claude[/\\]worktrees|\.worktrees)[/\\].*", re.DOTALL)
_LONGEST_FILE = 1_000_000
_LINE = re.compile(r"^[ \t]*+(?:\[([\w-]++)[^\n\]]*+\][ \t]*+)?(?:([\w-]++)[ \t]*+=([^\n#;]*+))?", re.MULTILINE)
_REMOTE = re.compile(r'\[remote[ \t]+"(.*)"', re.IGNORECASE)
_SECTIONS_THAT_REDIRECT = ("include", "includeif", "url")


def outside_worktree(folder: str) -> str:
    """The clone that keeps this folder among its worktrees, going by the name alone. Otherwise the folder."""
    return _WORKTREE_FOLDER.sub("", folder)


def repositories_of(folder: str) -> list[str]:
    """Every remote of the folder's clone, as in `github.com/acme/shop`, and "" for one that cannot be named.

    A folder that is gone has none: it may have been a clone inside the one that is still there.
    """
    if not os.path.isdir(folder):
        folder = outside_worktree(folder)
    if not (os.path.isabs(folder) and os.path.isdir(folder) and (own := _git_folder(os.path.realpath(folder)))):
        return []
    return _remotes(_text(os.path.join(_common(own), "config")) + "\n" + _text(os.path.join(own, "config.worktree")))


def origin_of(root: str) -> str:
    """The address of a clone's `origin`, or else of its first remote."""
    urls: dict[str, str] = {}
    section = ""
    for line in _LINE.finditer(_text(os.path.join(_store_of(root), "config"))):
        section = line[0][: line[0].index("]")] if line[1] else section
        if (remote := _REMOTE.search(section)) and (line[2] or "").lower() == "url":
            urls.setdefault(remote[1], line[3].strip().strip('"'))
    return urls.get("origin") or next(iter(urls.values()), "")


def clone_mark(root: str) -> str:
    """Of a file that git writes once, when it makes the clone."""
    try:
        status = os.stat(os.path.join(_store_of(root), "description"))
    except (OSError, ValueError):
        return ""
    return f"{status.st_ino}:{status.st_mtime_ns}"


def _store_of(root: str) -> str:
    """Where a clone's config is. A bare one has it at the top."""
    return _common(_git_folder(root)) if os.path.exists(os.path.join(root, ".git")) else root


def _common(own: str) -> str:
    return os.path.join(own, _text(os.path.join(own, "commondir")).strip())


def _git_folder(folder: str) -> str:
    while not os.path.exists(marker := os.path.join(folder, ".git")):
        folder, name = os.path.split(folder)
        if not name:
            return ""
    # In a worktree or a submodule, it is a file that points to the folder.
    return marker if os.path.isdir(marker) else os.path.join(folder, _text(marker).removeprefix("gitdir:").strip())


def _remotes(config: str) -> list[str]:
    found: list[str] = []
    section = ""
    for opened, key, given in _LINE.findall(config):
        section, key, value = opened.lower() or section, key.lower(), given.strip().strip('"')
        if section in _SECTIONS_THAT_REDIRECT:
            found.append("")
        elif section == "remote" and key in ("url", "pushurl") and not value.startswith(("/", ".", "file:")):
            found.append(repository_at(value))
        elif section == "remote" and key.endswith("-resolved") and value not in ("base", "head"):
            # The default that `gh` or `glab` was given, on the host of the remote that holds it.
            found.append(repository_name(found[-1].partition("/")[0], value) if found else "")
    return list(dict.fromkeys(found))


def _text(path: str) -> str:
    if not os.path.isfile(path):  # Reading a pipe would never end.
        return ""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(_LONGEST_FILE)
    except OSError:
        return ""
