"""Lists a collection's files, without following links or opening anything but ignore files."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from bethink.api.types.sync import FileSkipped
from bethink.core import turns
from bethink.core.errors import InvalidRequestError
from bethink.harnesses.registry import HARNESSES
from bethink.ingest.path_labels import compile_globs, glob_matcher, selects
from bethink.store.tables.collections import Collection
from bethink.workspace.paths import file_signature

_NEVER_ENTERED = frozenset({"node_modules", "__pycache__"})
DATABASE_SUFFIXES = (".sqlite", ".db", ".vscdb")
_IGNORE_FILE_BYTES = 1_000_000


class ScannedFile(NamedTuple):
    path: str
    size: int
    signature: str


@dataclass
class Listing:
    files: list[ScannedFile] = field(default_factory=list)
    skipped: list[FileSkipped] = field(default_factory=list)
    # Nothing is known of what lies in these, so nothing in them counts as deleted.
    unlisted: list[str] = field(default_factory=list)
    root_identity: str = ""


class _IgnoreRules(NamedTuple):
    folder: str  # from the root; empty, or ending in a separator
    verdict: Callable[[str], bool | None]


def root_identity(root: str) -> str:
    """Tells the folder that was added from another at its path. For one file, that is the folder around it."""
    status = os.stat(root if os.path.isdir(root) else os.path.dirname(root))
    return f"{status.st_dev}:{status.st_ino}"


def scan(collection: Collection, workspace: str, within: Set[str] | None = None) -> Listing:
    """All of it, or with `within` only what a whole scan would list at or below those paths."""
    listing = Listing()
    root = collection.root
    try:
        listing.root_identity = root_identity(root)
        if os.path.isdir(root):
            is_away = listing.root_identity != collection.root_identity and _looks_empty(root)
        else:
            is_away = listing.root_identity != collection.root_identity and not os.path.lexists(root)
    except OSError:
        is_away = True
    if is_away:
        listing.skipped.append(FileSkipped(root, "not there (is its drive mounted?); what was indexed is kept"))
        listing.unlisted.append(root)
        listing.root_identity = collection.root_identity
    elif os.path.isdir(root):
        _walk(collection, workspace, listing, within)
    elif selects(collection, os.path.basename(root)):
        _examine(root, listing)
    listing.files.sort()
    return listing


def _looks_empty(folder: str) -> bool:
    """A file manager may have left a hidden file in a bare mount point."""
    return all(name.startswith(".") for name in os.listdir(folder))


def _walk(collection: Collection, workspace: str, listing: Listing, within: Set[str] | None) -> None:
    on_the_way = {folder for path in within or () for folder in upwards(path)}
    pending: list[tuple[str, tuple[_IgnoreRules, ...]]] = [("", ())]
    while pending:
        relative_folder, rules = pending.pop()
        folder = os.path.join(collection.root, relative_folder)
        try:
            with os.scandir(folder) as scanned:
                entries = {entry.name: entry for entry in scanned}
        except OSError as error:
            listing.skipped.append(FileSkipped(folder, f"the folder cannot be listed: {error.strerror}"))
            listing.unlisted.append(folder)
            continue
        if ".gitignore" in entries and entries[".gitignore"].is_file(follow_symlinks=False):
            rules = (_read_rules(relative_folder, entries[".gitignore"].path), *rules)
        if within is not None and within.isdisjoint(upwards(os.path.dirname(folder))):
            entries = {name: entry for name, entry in entries.items() if entry.path in on_the_way}
        for name, entry in sorted(entries.items()):
            turns.let_others_go()
            is_folder = entry.is_dir(follow_symlinks=False)
            relative = relative_folder + name + (os.sep if is_folder else "")
            if name.startswith(".") or name in _NEVER_ENTERED or _is_ignored(relative, rules):
                continue
            if is_folder and any(each.sessions.is_spilled_output(entry.path) for each in HARNESSES.values()):
                continue
            if not is_folder:
                if selects(collection, relative):
                    _examine(entry.path, listing)
            # The workspace's own files have labels that a document would not carry.
            elif entry.path != workspace and not (collection.exclude and glob_matcher(collection.exclude)(relative)):
                pending.append((relative, rules))


def upwards(path: str) -> Iterator[str]:
    """A path, and each folder above it."""
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


def _examine(path: str, listing: Listing) -> None:
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return
    except OSError as error:
        listing.skipped.append(FileSkipped(path, f"cannot be read: {error.strerror}"))
        return
    if stat.S_ISREG(status.st_mode):
        listing.files.append(ScannedFile(path, status.st_size, file_signature(status) + _journal_signature(path)))
    elif stat.S_ISLNK(status.st_mode):
        listing.skipped.append(FileSkipped(path, "a symbolic link, which is not followed: add its target instead"))
    else:
        listing.skipped.append(FileSkipped(path, "not a regular file"))


def _journal_signature(path: str) -> str:
    """A SQLite database takes new rows in a file beside it, and may itself stay unchanged for long."""
    if not path.lower().endswith(DATABASE_SUFFIXES):
        return ""
    try:
        journal = os.stat(path + "-wal")
    except OSError:
        return ""
    return f" {journal.st_size}:{journal.st_mtime_ns}" if journal.st_size else ""


def _is_ignored(relative: str, rules: tuple[_IgnoreRules, ...]) -> bool:
    """As in git, the nearest ignore file that has an opinion decides."""
    for folder, verdict in rules:
        if (ignored := verdict(relative[len(folder) :])) is not None:
            return ignored
    return False


def _read_rules(folder: str, path: str) -> _IgnoreRules:
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            lines = file.read(_IGNORE_FILE_BYTES).splitlines()
    except OSError:
        lines = []

    def is_valid(line: str) -> bool:  # git passes over a malformed pattern
        try:
            compile_globs([line])
        except InvalidRequestError:
            return False
        return True

    spec = compile_globs(filter(is_valid, lines))
    return _IgnoreRules(folder, lambda relative: spec.check_file(relative).include)
