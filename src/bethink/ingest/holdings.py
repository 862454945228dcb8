"""Which collections hold a path, and so which labels its text has at the least."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import lru_cache

from bethink.errors import InvalidRequestError
from bethink.store import collections, sources
from bethink.store.collections import Collection
from bethink.store.database import Transaction
from bethink.trust import Labels, strictest


@lru_cache(maxsize=256)
def glob_matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """Match relative paths as .gitignore would: `*.md` at any depth, `drafts/` with all that is in it."""
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(patterns)
    except ValueError as error:
        raise InvalidRequestError(f"not a valid glob: {error}") from error
    return lambda relative: spec.match_file(relative)


def relative_to(root: str, path: str) -> str | None:
    """The path from a collection's root, or None outside it. A collection of one file gives that file's name."""
    if path == root:
        return os.path.basename(path)
    folder = os.path.join(root, "")
    return path[len(folder) :] if path.startswith(folder) else None


def selects(collection: Collection, relative: str) -> bool:
    if collection.exclude and glob_matcher(collection.exclude)(relative):
        return False
    return not collection.include or glob_matcher(collection.include)(relative)


class Holdings:
    """Goes by where a file is, not by what has been synced: a new file in an untrusted folder is untrusted at once."""

    def __init__(self, machine: str, held: Sequence[Collection]) -> None:
        self._machine = machine
        self.collections = held

    @classmethod
    def load(cls, db: Transaction, machine: str) -> Holdings:
        return cls(machine, collections.every(db, machine))

    def holders(self, path: str) -> list[Collection]:
        return [
            collection
            for collection in self.collections
            if (relative := relative_to(collection.root, path)) is not None and selects(collection, relative)
        ]

    def labels_of(self, path: str) -> Labels | None:
        """The strictest labels of the collections that hold a path, or None if none does."""
        holders = self.holders(path)
        return strictest(collection.labels for collection in holders) if holders else None

    def relabel(self, db: Transaction, root: str) -> None:
        """Bring the labels of what is stored under a folder in line with the collections as they are now."""
        for source in sources.under(db, self._machine, root):
            sources.relabel(db, source, self.labels_of(source.path) or source.labels)
