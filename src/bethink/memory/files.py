"""Keeps the three Markdown files and the catalog in step.

A change commits in the catalog first, and the files follow under the catalog's write lock. After a crash between the
two, the files are behind and are written at the next call. After a crash just past the writing, they look edited, and
merging them changes nothing.
"""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bethink.core import disk
from bethink.core.errors import StorageError, UnreadableFileError
from bethink.core.lazy import lazy_property
from bethink.store.catalog import Catalog, last_id
from bethink.store.database import Transaction
from bethink.store.tables import memory_files
from bethink.store.tables.memory_files import NAMES, NOTES, FileState
from bethink.workspace.paths import file_signature

if TYPE_CHECKING:
    from bethink.memory.rendered_notes import RenderedNotes

# File times move in ticks. Dating our own writing back makes an edit within the same tick show.
_BACKDATED_NS = 50_000_000
# A save that takes longer is left alone: calls go by the catalog meanwhile, and a later one merges the two.
_SECONDS_FOR_A_SAVE = 1.2


class MemoryFiles:
    def __init__(self, catalog: Catalog, root: Path) -> None:
        self._catalog = catalog
        self._root = root
        # Where many machines share a catalog, each has copies that are only for reading.
        self._editable = not catalog.machine

    @lazy_property
    def _rendered(self) -> RenderedNotes:
        from bethink.memory.rendered_notes import RenderedNotes

        return RenderedNotes()

    def sync(self) -> list[int]:
        """Take in the owner's edits, and write what the files lack. Gives the passages that the edits made."""
        if not self._wait_for_saves():
            return []
        new: list[int] = []
        while True:
            with self._catalog.write() as db:
                behind, before = list(self._out_of_step(db)), last_id(db, "passages")
                # A merge commits before a file is replaced.
                if not any(self._merge(db, *each) for each in behind):
                    for name, state in behind:
                        self._publish(db, name, state)
                    return new
                new += range(before + 1, last_id(db, "passages") + 1)

    def _wait_for_saves(self) -> bool:
        """Without the write lock. Gives whether there is anything to do afterwards."""
        deadline = time.monotonic() + _SECONDS_FOR_A_SAVE
        while True:
            with self._catalog.read() as db:
                ages = [self._age_of_save(db, *each) for each in self._out_of_step(db)]
            if time.monotonic() > deadline or all(age is None or age > _SECONDS_FOR_A_SAVE for age in ages):
                return None in ages
            time.sleep(0.02)

    def _age_of_save(self, db: Transaction, name: str, state: FileState) -> float | None:
        """The seconds since an editor that seems to be saving the file last wrote to it. None if none does."""
        path = self._root / name
        if not self._is_edited(name, state) or not path.is_file():
            return None
        from bethink.memory import contents, saving

        with _reported("read", path), contextlib.suppress(FileNotFoundError):
            if name == NOTES and contents.ends_in_torn_note(db, path.read_bytes(), state):
                return None
            seconds = saving.seconds_to_trust(path, partial(contents.whole, db, name, state.revision, self._rendered))
            age = abs(time.time() - path.stat().st_mtime)
            return age if age < seconds else None
        return None

    def _is_edited(self, name: str, state: FileState) -> bool:
        """A file that has been deleted is no edit: it is written again."""
        return self._editable and self._signature(name) not in (state.signature, "")

    def _out_of_step(self, db: Transaction) -> Iterator[tuple[str, FileState]]:
        states, wanted = memory_files.states(db, self._catalog.machine), memory_files.wanted(db)
        for name in NAMES:
            state = states[name]
            if (state.signature, state.revision, state.position) != (self._signature(name), *wanted[name]):
                yield name, state

    def _signature(self, name: str) -> str:
        with _reported("read", self._root / name), contextlib.suppress(FileNotFoundError):
            return file_signature((self._root / name).stat())
        return ""

    def _merge(self, db: Transaction, name: str, state: FileState) -> bool:
        if not self._is_edited(name, state):
            return False
        from bethink.memory import contents

        signature, data = self._read(name)
        if self._age_of_save(db, name, state) is not None or self._signature(name) != signature:
            return False
        try:
            contents.take_in(db, name, data, state, self._rendered)
        except UnreadableFileError as error:
            raise StorageError(f"cannot read {self._root / name} ({error}): mend it, or move it away") from error
        memory_files.save_state(db, self._catalog.machine, name, FileState(signature, len(data)))
        return True

    def _read(self, name: str) -> tuple[str, bytes]:
        path = self._root / name
        with _reported("read", path):
            if not path.is_file():
                raise StorageError(f"{path} is not a file: move it away, and it is written again")
            return self._signature(name), path.read_bytes()

    def _publish(self, db: Transaction, name: str, state: FileState) -> None:
        from bethink.memory import contents

        path = Path(os.path.realpath(self._root / name))
        revision, position = memory_files.wanted(db)[name]
        signature = self._signature(name)
        if self._editable and signature not in (state.signature, ""):
            return  # The owner has just saved it. The next call merges that.
        with _reported("write", path):
            if name == NOTES and self._editable and (state.signature, state.revision) == (signature, revision):
                data = contents.notes_after(db, state.position)
                _append(path, data)
                size = state.size + len(data)
            else:
                old = path.read_bytes() if signature else b""
                data = contents.to_replace(db, name, revision, self._rendered, old if self._editable else b"")
                if self._editable:
                    contents.require_nothing_lost(db, name, old, data)
                if old != data and not self._replace(name, path, data, signature):
                    return
                size = len(data)
            status = path.stat()
        if status.st_size == size:  # Otherwise the owner got in between, and the file goes on looking edited.
            state = FileState(file_signature(status), size, revision, position)
            memory_files.save_state(db, self._catalog.machine, name, state)

    def _replace(self, name: str, path: Path, data: bytes, signature: str) -> bool:
        draft = path.with_name(f".{path.name}.new")
        try:
            draft.unlink(missing_ok=True)
            _append(draft, data)
            draft.chmod(0o600 if self._editable else 0o400)
            if self._signature(name) != signature:
                return False
            disk.rename(draft, path)
            return True
        finally:
            draft.unlink(missing_ok=True)


def _append(path: Path, data: bytes) -> None:
    with path.open("ab", buffering=0) as file:
        start, rest = file.tell(), memoryview(data)
        try:
            while rest:
                rest = rest[file.write(rest) :]
            disk.flush(file.fileno())
        except OSError:
            file.truncate(start)  # Once the owner had saved the file, half a note would pass for their edit.
            raise
    earlier = time.time_ns() - _BACKDATED_NS
    os.utime(path, ns=(earlier, earlier))


@contextlib.contextmanager
def _reported(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot {verb} {path}: {error.strerror}. The catalog holds all that was saved") from error
