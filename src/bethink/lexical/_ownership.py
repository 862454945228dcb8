"""Which of this process's readers and writers hold which segment files."""

import os
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count

from bethink.lexical._directory import Directory, SegmentFile

# Re-entrant, because the garbage collector may finalise a reader while the lock is held.
_lock = threading.RLock()
_serials = count(1)
_holders: dict[SegmentFile, set["Lease"]] = {}
_leases: set["Lease"] = set()


@dataclass(frozen=True)
class LifecycleDiagnostics:
    """What this process has open on an index, and the temporary files in its folder."""

    writer_owner: str | None
    reader_owners: tuple[str, ...]
    segment_owners: Mapping[int, tuple[str, ...]]
    temporary_jobs: tuple[str, ...]


class Lease:
    """One owner's hold on segment files. A file is unlocked, and removed if obsolete, when its last holder lets go."""

    def __init__(self, directory: Directory, role: str, files: Iterable[SegmentFile] = ()) -> None:
        self.directory = directory
        self.role = role
        self.name = f"{role}-{next(_serials)}"
        self.files: set[SegmentFile] = set()
        with _lock:
            _leases.add(self)
            for file in files:
                self.hold(file)

    def hold(self, file: SegmentFile) -> SegmentFile:
        with _lock:
            _holders.setdefault(file, set()).add(self)
            self.files.add(file)
        return file

    def hold_open_files(self) -> None:
        """Share the segments that this process has verified and still has open."""
        with _lock:
            for file in tuple(_holders):
                if file.path.parent == self.directory.path and _holders.get(file):
                    self.hold(file)

    def fork(self, role: str) -> "Lease":
        """Another owner of the files that this one holds now."""
        with _lock:
            return Lease(self.directory, role, tuple(self.files))

    def keep_only(self, kept: Iterable[SegmentFile]) -> list[Exception]:
        """Let go of the other files. Failures are returned, not raised."""
        errors: list[Exception] = []
        unused = []
        with _lock:
            for file in self.files.difference(kept):
                self.files.remove(file)
                holders = _holders[file]
                holders.remove(self)
                if not holders and _holders.pop(file, None) is not None:
                    unused.append(file)
        for file in unused:
            try:
                os.close(file.descriptor)
            except OSError as error:
                errors.append(error)
        return errors + self.directory.collect(file.id for file in unused)

    def release(self) -> list[Exception]:
        with _lock:
            _leases.discard(self)
        return self.keep_only(())


def diagnose(directory: Directory) -> LifecycleDiagnostics:
    owners: dict[int, tuple[str, ...]] = {}
    with _lock:
        leases = sorted((x for x in tuple(_leases) if x.directory.path == directory.path), key=lambda x: x.name)
        for lease in leases:
            for file in tuple(lease.files):
                owners[file.id] = (*owners.get(file.id, ()), lease.name)
    return LifecycleDiagnostics(
        writer_owner=next((lease.name for lease in leases if lease.role == "writer"), None),
        reader_owners=tuple(lease.name for lease in leases if lease.role == "reader"),
        segment_owners=dict(sorted(owners.items())),
        temporary_jobs=tuple(directory.temporary_names()),
    )
