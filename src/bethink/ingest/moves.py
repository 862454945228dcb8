"""Labels follow a secret or untrusted file or folder that is renamed or moved.

It is known again by its inode or, once it has left its place, by its text. Its labels are then kept at the new path.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Sequence

from bethink.core.records import Passage
from bethink.core.trust import UNLABELLED, Labels
from bethink.ingest import sketches
from bethink.ingest.path_labels import PathLabels
from bethink.policy.effects import LONGEST_PATH
from bethink.store.catalog import Catalog
from bethink.store.database import Transaction, batches
from bethink.store.tables import kept, likenesses, sources
from bethink.store.tables.collections import Collection
from bethink.store.tables.likenesses import FOLDER, Likeness
from bethink.store.tables.sources import SourceRow
from bethink.workspace.births import birth_of
from bethink.workspace.paths import file_signature, folders_above, is_path

_REMEMBERED_SECONDS = 30 * 86_400  # for a file that has gone and not turned up
_FILES_A_WRITE = 500


def take_likenesses(catalog: Catalog) -> None:
    """Of the labelled files that have been read since the last time, and of the labelled folders that hold them."""
    machine = catalog.machine
    with catalog.read() as db:
        lacking = likenesses.sources_lacking(db, machine)
    for some in batches(lacking, _FILES_A_WRITE):
        with catalog.write() as db:
            path_labels, folders = PathLabels.load(db, machine), set[str]()
            for source in sources.by_ids(db, some).values():
                _take_of_file(db, source)
                folders.update(folders_above(source.path))
            for folder in folders:
                if path_labels.by_place(folder, is_folder=True).is_restricted and (status := _status(folder)):
                    likenesses.save(db, machine, Likeness(folder, str(status.st_ino), birth_of(folder, status), FOLDER))


def _take_of_file(db: Transaction, source: SourceRow) -> None:
    status, is_log = _status(source.path), source.kind == "log"
    identity = (str(status.st_ino), birth_of(source.path, status)) if status else ("", "")
    sketch = sketches.of_log(source.path) if is_log else sketches.of_document(db, source.id)
    for earlier in likenesses.at(db, source.machine, source.path):
        # An editor's save makes a new file with much the same text. Any other has left, and may turn up elsewhere.
        now = sketch if is_log else sketches.stored_phrases(db, source.id)
        if status and (
            sketches.is_within(earlier.sketch, now) or (not earlier.sketch and earlier.inode == identity[0])
        ):
            likenesses.delete(db, source.machine, earlier)
    likenesses.save(db, source.machine, Likeness(source.path, *identity, source.signature, sketch))


def labels_brought_to(db: Transaction, machine: str, paths: Sequence[str]) -> dict[str, Labels]:
    """For these paths and the folders above them, the labels of where they used to be. No sync need have run."""
    if not paths or not likenesses.exist(db, machine):
        return {}
    real = (os.path.realpath(path) for path in paths if len(path) <= LONGEST_PATH and is_path(path))
    found = _by_identity(db, machine, {each for path in real for each in (path, *folders_above(path))})
    if not found:
        return {}
    path_labels, brought = PathLabels.load(db, machine), dict[str, Labels]()
    for path, likeness in found:
        brought[path] = brought.get(path, UNLABELLED) | _labels_of(path_labels, likeness)
    return brought


def forget_origins(db: Transaction, machine: str, root: str) -> None:
    """What lies at or below a path is no longer known as having been elsewhere, which would bring its labels back."""
    files = [source.path for source in sources.under(db, machine, root)]
    paths = {each for path in files for each in (path, *folders_above(path)) if len(each) >= len(root)}
    for _, likeness in _by_identity(db, machine, paths):
        likenesses.save(db, machine, likeness._replace(birth=""))


class Following:
    """For one pass over a collection."""

    def __init__(self, machine: str) -> None:
        self._machine = machine
        self._looked_at: set[str] = set()
        self._missing: list[Likeness] | None = None
        self.followed: list[Collection] = []  # the places at which labels are now kept

    def admit(self, db: Transaction, read: Sequence[tuple[SourceRow, Sequence[Passage] | None]]) -> None:
        """Before files that were just read are stored. A document comes with its passages."""
        if not read or not likenesses.exist(db, self._machine):
            return
        path_labels = PathLabels.load(db, self._machine)
        folders = {folder for source, _ in read for folder in folders_above(source.path)} - self._looked_at
        self._looked_at |= folders
        for path, likeness in sorted(_by_identity(db, self._machine, folders)):
            if self._follow(db, path_labels, likeness, path):
                (path_labels := PathLabels.load(db, self._machine)).relabel(db, path)
        found = _by_identity(db, self._machine, [source.path for source, _ in read])
        for source, pieces in read:
            found += [(source.path, each) for each in self._by_text(db, path_labels, source, pieces)]
        for path, likeness in found:
            self._follow(db, path_labels, likeness, path)

    def _follow(self, db: Transaction, path_labels: PathLabels, likeness: Likeness, path: str) -> bool:
        labels = _labels_of(path_labels, likeness)
        held = path_labels.by_place(path, is_folder=likeness.signature == FOLDER)
        if not labels.is_restricted or held | labels == held:
            return False
        place = Collection("", self._machine, path, "", labels)
        if place not in self.followed:
            kept.keep(db, place)
            self.followed.append(place)
        return True

    def _by_text(
        self, db: Transaction, path_labels: PathLabels, source: SourceRow, pieces: Sequence[Passage] | None
    ) -> list[Likeness]:
        stored = sources.by_path(db, self._machine, source.path)
        is_new_log = source.kind == "log" and not (stored and stored.kind == "log")
        if not (pieces or is_new_log) or not (missing := self._missing_files(db, path_labels)):
            return []
        phrases = sketches.of_log(source.path) if is_new_log else sketches.phrases(each.text for each in pieces or ())
        alike = [each for each in missing if each.path != source.path and sketches.is_within(each.sketch, phrases)]
        if alike and stored:  # What it said before has not moved here.
            before = sketches.stored_phrases(db, stored.id)
            return [each for each in alike if not sketches.is_within(each.sketch, before)]
        return alike

    def _missing_files(self, db: Transaction, path_labels: PathLabels) -> list[Likeness]:
        if self._missing is None:
            self._missing, now = [], time.time()
            for likeness in likenesses.every(db, self._machine):
                missed_at = (likeness.missed_at or now) if _has_left(likeness) else None
                is_overdue = missed_at and now - missed_at > _REMEMBERED_SECONDS
                if is_overdue and not sources.by_path(db, self._machine, likeness.path):
                    likenesses.delete(db, self._machine, likeness)
                    continue
                if missed_at != likeness.missed_at:
                    likenesses.save(db, self._machine, likeness._replace(missed_at=missed_at))
                if missed_at and likeness.sketch and _labels_of(path_labels, likeness).is_restricted:
                    self._missing.append(likeness)
        return self._missing


def _by_identity(db: Transaction, machine: str, paths: Iterable[str]) -> list[tuple[str, Likeness]]:
    """Those of the paths that lead to a file or folder which is known under another."""
    by_inode = {str(status.st_ino): (path, status) for path in paths if (status := _status(path))}
    return [
        (path, likeness)
        for likeness in likenesses.with_inodes(db, machine, list(by_inode))
        for path, status in [by_inode[likeness.inode]]
        if path != likeness.path and likeness.birth and likeness.birth == birth_of(path, status)
    ]


def _labels_of(path_labels: PathLabels, likeness: Likeness) -> Labels:
    return path_labels.by_place(likeness.path, is_folder=likeness.signature == FOLDER)


def _has_left(likeness: Likeness) -> bool:
    status = _status(likeness.path)
    if status is None or str(status.st_ino) != likeness.inode:
        return True
    return likeness.signature != FOLDER and not likeness.signature.startswith(file_signature(status))


def _status(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except (OSError, ValueError):
        return None
