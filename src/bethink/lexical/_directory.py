"""Every file operation on an index's folder.

A file appears under its name only when it is whole and durable. A segment that a reader or writer uses, in any process,
is under a shared lock, and only a segment that is neither locked nor in the manifest is ever removed.
"""

import mmap
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from bethink.core import disk, file_locks
from bethink.core.errors import BethinkError, StorageError
from bethink.lexical._errors import CorruptIndexError, IndexLockedError, IndexNotFoundError
from bethink.lexical._manifest import Manifest
from bethink.lexical._schema import Schema
from bethink.lexical._segment import Sections, Segment, deserialize, serialize, verify

_SEGMENT_NAME = re.compile(r"segment-([0-9]{6,})\.seg")
_TEMPORARY_PREFIX = ".tmp-"


@contextmanager
def storage_errors(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot {action} {path}: {error.strerror or error}") from error


class SegmentFile:
    """A verified, mapped segment and the shared lock that keeps its file."""

    def __init__(self, segment_id: int, path: Path, schema: Schema, checksum: str | None) -> None:
        self.id = segment_id
        self.path = path
        self.schema = schema
        self.descriptor = os.open(path, os.O_RDONLY)
        try:
            file_locks.share(self.descriptor)
            # Mapped through another descriptor, because hits may keep the mapping after the lock has ended.
            with open(path, "rb") as file:
                status = os.fstat(file.fileno())
                self.size, self._signature = status.st_size, _signature(status)
                self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if self.size else b""
            self.checksum = verify(self._data, str(path), checksum)
            self.segment: Segment = deserialize(self._data, schema, str(path))
            if not isinstance(self._data, bytes) and sys.platform != "win32":
                self._data.madvise(mmap.MADV_DONTNEED)  # Checking touched every page; queries need few of them.
        except BaseException:
            os.close(self.descriptor)
            raise

    def verify_again(self) -> None:
        verify(self._data, str(self.path), self.checksum)

    def is_unchanged(self) -> bool:
        with suppress(OSError):
            return _signature(os.stat(self.path)) == self._signature
        return False


def _signature(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Directory:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest_path = path / "manifest.json"
        self.lock_path = path / ".writer.lock"

    def lock(self, timeout: float) -> int:
        if (descriptor := file_locks.lock_file(self.lock_path, timeout)) is None:
            raise IndexLockedError(f"another writer has locked the index at {self.path}; close it or wait for it")
        return descriptor

    def segment_path(self, segment_id: int) -> Path:
        return self.path / f"segment-{segment_id:06d}.seg"

    def _names(self) -> list[str]:
        with storage_errors("list", self.path), suppress(FileNotFoundError):
            return sorted(os.listdir(self.path))
        return []

    def segment_ids(self) -> list[int]:
        return [int(match[1]) for match in map(_SEGMENT_NAME.fullmatch, self._names()) if match]

    def temporary_names(self) -> list[str]:
        return [name for name in self._names() if name.startswith(_TEMPORARY_PREFIX)]

    def read_manifest(self) -> Manifest:
        with storage_errors("read", self.manifest_path):
            try:
                data = self.manifest_path.read_bytes()
            except (FileNotFoundError, NotADirectoryError):
                raise IndexNotFoundError(f"there is no index at {self.path}; create one first") from None
        return Manifest.from_bytes(data, self.manifest_path)

    def write_manifest(self, manifest: Manifest) -> None:
        with storage_errors("write", self.manifest_path), self._staged(self.manifest_path, [manifest.to_bytes()]):
            pass

    def open_segment(self, segment_id: int, schema: Schema, checksum: str | None) -> SegmentFile:
        path = self.segment_path(segment_id)
        with storage_errors("read", path):
            try:
                return SegmentFile(segment_id, path, schema, checksum)
            except FileNotFoundError:
                raise CorruptIndexError(path, "the file is missing") from None

    def write_segment(self, segment_id: int, schema: Schema, max_doc: int, sections: Sections) -> SegmentFile:
        path = self.segment_path(segment_id)
        with storage_errors("write", path), self._staged(path, serialize(max_doc, sections)):
            return SegmentFile(segment_id, path, schema, None)

    @contextmanager
    def _staged(self, path: Path, pieces: Iterable[bytes | memoryview]) -> Iterator[None]:
        """Write, sync and rename. The file is locked against collection until the block ends."""
        temporary = self.path / f"{_TEMPORARY_PREFIX}{path.name}"
        with ExitStack() as stack:
            try:
                file = stack.enter_context(open(temporary, "wb"))
                file_locks.share(file.fileno())
                file.writelines(pieces)
                file.flush()
                disk.flush(file.fileno())
                if sys.platform == "win32":  # There an open file cannot be renamed.
                    file.close()
                disk.rename(temporary, path)
            except BaseException:
                with suppress(OSError):  # The first failure is the one to report, and the next sweep tries again.
                    stack.close()
                with suppress(OSError):
                    os.unlink(temporary)
                raise
            disk.flush_folder(self.path)
            yield

    def collect(self, segment_ids: Iterable[int]) -> list[Exception]:
        """Remove those of the segments that nobody needs. Failures are returned, not raised."""
        errors: list[Exception] = []
        candidates = set(segment_ids)
        try:
            candidates -= self._committed_ids() if candidates else set()
        except BethinkError:
            return errors  # Without a manifest, nothing is known to be garbage.
        for segment_id in sorted(candidates):
            try:
                self._remove_if_unused(segment_id)
            except FileNotFoundError:
                pass
            except (OSError, BethinkError) as error:
                errors.append(error)
        return errors

    def _committed_ids(self) -> set[int]:
        return {entry.id for entry in self.read_manifest().segments}

    def _remove_if_unused(self, segment_id: int) -> None:
        path = self.segment_path(segment_id)
        with ExitStack() as stack:
            descriptor = os.open(path, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            # Read again under the lock: until now a writer could have committed the segment and let go of it.
            if file_locks.try_exclusive(descriptor) and segment_id not in self._committed_ids():
                disk.flush_folder(self.path)  # No crash may bring back a manifest that names it.
                stack.pop_all()
                file_locks.remove_and_close(path, descriptor)

    def sweep(self) -> list[Exception]:
        """Remove all garbage. Only the holder of the writer's lock may call this."""
        try:
            temporary_names, errors = self.temporary_names(), self.collect(self.segment_ids())
        except StorageError as error:
            return [error]
        for name in temporary_names:
            try:
                os.unlink(self.path / name)
            except OSError as error:
                errors.append(error)
        return errors
