"""An index: a folder of segments under one manifest."""

import os
from pathlib import Path

from bethink.core import file_locks
from bethink.lexical._directory import Directory, storage_errors
from bethink.lexical._errors import IndexExistsError, SchemaError
from bethink.lexical._manifest import Manifest
from bethink.lexical._ownership import Lease, LifecycleDiagnostics, diagnose
from bethink.lexical._reader import IndexReader, open_reader
from bethink.lexical._schema import Schema
from bethink.lexical._writer import IndexWriter

_CREATE_TIMEOUT = 5.0  # Long enough for a rival to finish creating, so that the loser learns that the index exists.


class Index:
    """Made by `create` or `open`. It holds no file itself, so there is nothing to close."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(os.path.realpath(path))
        self._directory = Directory(self.path)
        manifest = self._directory.read_manifest()
        self.schema = manifest.schema
        self.analysis_version = manifest.analysis_version

    def __repr__(self) -> str:
        return f"Index.open({str(self.path)!r})"

    @classmethod
    def create(cls, path: str | os.PathLike[str], schema: Schema) -> "Index":
        """Make an empty index, and its folder if need be. An existing index is never overwritten."""
        if not isinstance(schema, Schema):
            raise SchemaError("an index needs a Schema, as in Schema(body=TextField())")
        directory = Directory(Path(path))
        with storage_errors("create an index at", directory.path):
            _require_no_index(directory)
            directory.path.mkdir(parents=True, exist_ok=True)
            lock = directory.lock(_CREATE_TIMEOUT)
            try:
                _require_no_index(directory)
                directory.write_manifest(Manifest(schema))
            finally:
                file_locks.unlock_file(directory.lock_path, lock)
        return cls(path)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> "Index":
        """Open an existing index. Its segments are verified when a reader or writer opens them."""
        return cls(path)

    def writer(self, *, auto_merge: bool = True, timeout: float = 0.0) -> IndexWriter:
        """The index's one writer. If another is open after `timeout` seconds, raises IndexLockedError."""
        return IndexWriter(self._directory, auto_merge, timeout)

    def open_reader(self) -> IndexReader:
        """A reader on the latest commit."""
        return open_reader(Lease(self._directory, "reader"))

    def lifecycle_diagnostics(self) -> LifecycleDiagnostics:
        return diagnose(self._directory)


def _require_no_index(directory: Directory) -> None:
    # Segments without a manifest count too: the first writer would remove them as garbage.
    if directory.manifest_path.exists() or directory.segment_ids():
        raise IndexExistsError(f"{directory.path} already holds an index; open it, or remove it first")
