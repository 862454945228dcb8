"""Which collections hold a path, and so which labels its text has at the least."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from bethink.core.errors import InvalidRequestError
from bethink.core.trust import UNLABELLED, Labels, strictest
from bethink.store.database import Transaction
from bethink.store.tables import collections, sources, written_files
from bethink.store.tables.collections import Collection
from bethink.store.tables.passages import content_hash
from bethink.store.tables.sources import SourceRow
from bethink.store.tables.written_files import Written

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_EMPTY = content_hash(b"")


def compile_globs(patterns: Iterable[str]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    try:
        # Globs become regular expressions, and `re` warns of some sets in brackets and refuses others.
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            return GitIgnoreSpec.from_lines(patterns, backend="simple")
    except (ValueError, re.error) as error:
        raise InvalidRequestError(f"not a valid glob: {error}") from error


@lru_cache(maxsize=256)
def glob_matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """Match relative paths as .gitignore would: `*.md` at any depth, `drafts/` with all that is in it."""
    spec = compile_globs(patterns)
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


class PathLabels:
    """Goes by where a file is, not by what has been synced: a new file in an untrusted folder is untrusted at once."""

    def __init__(self, machine: str, held: Sequence[Collection], written: Mapping[str, Written] | None = None) -> None:
        self._machine = machine
        self.collections = held
        self.written = dict(written or {})  # the files that labelled sessions wrote

    @classmethod
    def load(cls, db: Transaction, machine: str) -> PathLabels:
        return cls(machine, collections.every(db, machine), written_files.every(db, machine))

    def holders(self, path: str) -> list[Collection]:
        return [
            collection
            for collection in self.collections
            if (relative := relative_to(collection.root, path)) is not None and selects(collection, relative)
        ]

    def labels_of(self, path: str) -> Labels | None:
        """The strictest labels of the collections that hold a path and of its writers, or None if none holds it."""
        holders = self.holders(path)
        by_writers = self.written[path].labels if path in self.written else UNLABELLED
        return strictest((collection.labels for collection in holders), by_writers) if holders else None

    def admit(self, db: Transaction, source: SourceRow) -> Labels | None:
        """`labels_of` a file that was just read. What a labelled session wrote keeps its labels under any name."""
        digest = source.content_hash
        if digest not in (None, _EMPTY):
            known = [each for each in (self.written.get(source.path), self._written_by_hash.get(digest)) if each]
            if known:
                labels = strictest(each.labels for each in known)
                written = known[0]._replace(path=source.path, content_hash=digest, labels=labels)
                self.written[source.path] = self._written_by_hash[digest] = written
                written_files.save(db, self._machine, written)
        return self.labels_of(source.path)

    def guarded_places(self) -> dict[str, Labels]:
        """The labels that a session takes on by reading a folder or a file, without going through bethink."""
        places = {path: written.labels for path, written in self.written.items() if self.holders(path)}
        for collection in self.collections:
            places[collection.root] = places.get(collection.root, UNLABELLED) | collection.labels
        return places

    @cached_property
    def _written_by_hash(self) -> dict[bytes | None, Written]:
        return {written.content_hash: written for written in self.written.values()}

    def relabel(self, db: Transaction, root: str) -> None:
        """Bring the labels of what is stored under a folder in line with the collections as they are now."""
        for source in sources.under(db, self._machine, root):
            sources.relabel(db, source, self.labels_of(source.path) or source.labels)
