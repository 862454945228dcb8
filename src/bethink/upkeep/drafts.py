"""Files and folders that appear whole or not at all, and that only their owner can read."""

from __future__ import annotations

import contextlib
import errno
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from bethink.errors import StorageError
from bethink.paths import printable_path


def time_stamp() -> str:
    return time.strftime("%Y%m%d-%H%M%S", time.gmtime())


@contextlib.contextmanager
def reported(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot {action} {printable_path(str(path))}: {error.strerror or error}") from error


@contextlib.contextmanager
def new_file(path: Path, *, overwrite: bool) -> Iterator[IO[bytes]]:
    descriptor, draft = tempfile.mkstemp(".part", ".bethink-", path.parent)
    try:
        with open(descriptor, "wb") as file:
            yield file
            _flush(file)
        (os.replace if overwrite else _name_unless_taken)(draft, path)
        flush_folder(path.parent)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextlib.contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """It can take the place of an empty folder, and of nothing else."""
    draft = Path(tempfile.mkdtemp(".part", ".bethink-", path.parent))
    try:
        yield draft
        with contextlib.suppress(FileNotFoundError):
            path.rmdir()
        draft.rename(path)
        flush_folder(path.parent)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_private(path: Path, blocks: Iterable[bytes]) -> None:
    """A new file, within a draft."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.writelines(blocks)
        _flush(file)


def flush_folder(folder: Path) -> None:
    with contextlib.suppress(OSError):  # Windows cannot, and has no need.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _flush(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())


def _name_unless_taken(draft: str, path: Path) -> None:
    try:
        os.link(draft, path)
    except OSError:
        if os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, "another file has just taken that name") from None
        os.replace(draft, path)  # The file system has no hard links.
