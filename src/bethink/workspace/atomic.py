"""Files that appear whole or not at all, and that only their owner can read. Hooks use it, so it imports little."""

from __future__ import annotations

import contextlib
import errno
import io
import os
from collections.abc import Iterator

from bethink.core import disk


@contextlib.contextmanager
def new_file(path: str | os.PathLike[str], *, overwrite: bool = True) -> Iterator[io.BufferedWriter]:
    """Without `overwrite`, the first of several writers wins, and the others get `FileExistsError`."""
    folder = os.path.dirname(os.path.abspath(path))
    draft = os.path.join(folder, f".bethink-{os.urandom(6).hex()}.part")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            file.flush()
            disk.flush(file.fileno())
        (disk.rename if overwrite else _name_unless_taken)(draft, path)
        flush_folder(folder)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(draft)


def flush_folder(folder: str | os.PathLike[str]) -> None:
    with contextlib.suppress(OSError):  # Some file systems cannot, and the file is whole either way.
        disk.flush_folder(folder)


def _name_unless_taken(draft: str, path: str | os.PathLike[str]) -> None:
    try:
        os.link(draft, path)
    except OSError:
        if os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, "another file has just taken that name") from None
        disk.rename(draft, path)  # The file system has no hard links.
