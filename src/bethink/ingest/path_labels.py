"""Which collections hold a path, and so which labels its text has at the least."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING
from unicodedata import normalize

from bethink.core.errors import InvalidRequestError
from bethink.core.lazy import lazy_property
from bethink.core.mail import MAIL_SUFFIXES, mail_beside
from bethink.core.paths import folded, is_same_path, path_below
from bethink.core.trust import UNLABELLED, Labels, strictest
from bethink.harnesses.registry import is_harness_memory
from bethink.policy import UNTRUSTED
from bethink.policy.labels import Reach
from bethink.store.database import Transaction
from bethink.store.tables import collections, kept, sources, written_files
from bethink.store.tables.collections import Collection
from bethink.store.tables.sources import SourceRow
from bethink.workspace.paths import folders_above

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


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
    spec = compile_globs(normalize("NFC", pattern) for pattern in patterns)
    return lambda relative: spec.match_file(normalize("NFC", relative))


def relative_to(root: str, path: str) -> str | None:
    """The path from a collection's root, or None outside it. A collection of one file gives that file's name."""
    below = path_below(root, path)
    return os.path.basename(path) if below == "" else below


def selects(collection: Collection, relative: str) -> bool:
    if collection.exclude and glob_matcher(collection.exclude)(relative):
        return False
    return not collection.include or glob_matcher(collection.include)(relative)


def is_selected(collection: Collection, path: str) -> bool:
    return (relative := relative_to(collection.root, path)) is not None and selects(collection, relative)


def mail_places(db: Transaction, machine: str) -> dict[str, Labels]:
    """One guarded place for all the indexed mail of a folder, which may be thousands of files."""
    return dict.fromkeys(map(mail_beside, sources.mail_paths(db, machine)), UNTRUSTED)


class PathLabels:
    """Goes by where a file is, not by what has been synced: a new file in an untrusted folder is untrusted at once."""

    def __init__(self, db: Transaction, machine: str, held: Sequence[Collection]) -> None:
        self._db = db
        self._machine = machine
        self.collections = held
        self.kept = kept.places(db, machine)  # labels that outlived a collection or followed a file, with no name
        self._above: dict[str, list[Collection]] = {}

    @classmethod
    def load(cls, db: Transaction, machine: str, *, only_below: str | None = None) -> PathLabels:
        """What sessions wrote is looked up when it is asked for, and so only while the transaction lasts."""
        held = collections.overlapping(db, machine, only_below) if only_below else collections.every(db, machine)
        return cls(db, machine, held)

    def holders(self, path: str) -> list[Collection]:
        return [place for place in self._selecting(path) if place.name]

    def labels_of(self, path: str) -> Labels | None:
        """The strictest labels of a path's collections and of those kept for it, or None if none holds it."""
        places = self._selecting(path)
        return strictest(place.labels for place in places) if any(place.name for place in places) else None

    def by_place(self, path: str, *, is_folder: bool = False) -> Labels:
        """Likewise, whether or not it is held. A folder has the labels that any new file in it would get."""
        return strictest(place.labels for place in self._selecting(os.path.join(path, "_") if is_folder else path))

    def floor_of(self, source: SourceRow) -> Labels | None:
        """A document has its writers' labels passage by passage. A log that a labelled session wrote has them whole."""
        floor = self.labels_of(source.path)
        if floor and f".{source.type}" in MAIL_SUFFIXES:
            return floor | UNTRUSTED
        if floor is None or source.kind == "document":
            return floor
        return floor | self.as_written(source.path)[1]

    def as_written(self, path: str) -> tuple[str, Labels]:
        """The spelling under which a labelled session wrote a file, and its labels if nothing were vouched for."""
        written = written_files.labels_near(self._db, self._machine, [path])
        spelt = path if path in written else next((each for each in written if is_same_path(each, path)), path)
        return spelt, written.get(spelt, UNLABELLED)

    def guarded_files(self, reach: Reach | None = None) -> dict[str, Labels]:
        """The written files that sessions are given: by recall, or by a harness that keeps a memory of its own."""
        db, machine = self._db, self._machine
        written = written_files.labels_near(db, machine, *reach) if reach else written_files.labels_by_path(db, machine)
        return {
            path: labels
            for path, labels in written.items()
            if (self.holders(path) or is_harness_memory(path)) and os.path.lexists(path)
        }

    def guarded_places(self, reach: Reach | None = None) -> dict[str, Labels]:
        """The labels that a session takes on by reading a folder or a file, without going through bethink."""
        places = self.guarded_files(reach)
        for collection in (*self.collections, *self.kept):
            places[collection.root] = places.get(collection.root, UNLABELLED) | collection.labels
        return places

    def relabel(self, db: Transaction, root: str) -> None:
        """Bring the labels of what is stored under a folder in line with the collections as they are now."""
        for source in sources.under(db, self._machine, root):
            sources.relabel(db, source, self.floor_of(source) or source.labels)

    def _selecting(self, path: str) -> list[Collection]:
        return [place for place in self._at_or_above(folded(path)) if is_selected(place, path)]

    def _at_or_above(self, path: str) -> list[Collection]:
        folder = os.path.dirname(path)
        if folder not in self._above:
            self._above[folder] = [each for above in folders_above(path) for each in self._roots.get(above, ())]
        return self._above[folder] + (self._roots.get(path, []) if folder != path else [])

    @lazy_property
    def _roots(self) -> dict[str, list[Collection]]:
        roots: dict[str, list[Collection]] = {}
        for collection in (*self.collections, *self.kept):
            roots.setdefault(folded(collection.root), []).append(collection)
        return roots
