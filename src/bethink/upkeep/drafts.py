"""What backups and restores write with."""

from __future__ import annotations

import contextlib
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from bethink.core import disk
from bethink.core.errors import StorageError
from bethink.workspace.atomic import flush_folder, new_file
from bethink.workspace.paths import printable_path


def time_stamp() -> str:
    return time.strftime("%Y%m%d-%H%M%S", time.gmtime())


@contextlib.contextmanager
def reported(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot {action} {printable_path(str(path))}: {error.strerror or error}") from error


@contextlib.contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """It can take the place of an empty folder, and of nothing else."""
    draft = Path(tempfile.mkdtemp(".part", ".bethink-", path.parent))
    try:
        yield draft
        with contextlib.suppress(FileNotFoundError):
            path.rmdir()
        disk.rename(draft, path)
        flush_folder(path.parent)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_private(path: Path, blocks: Iterable[bytes]) -> None:
    """A new file, within a draft."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with new_file(path, overwrite=False) as file:
        file.writelines(blocks)
