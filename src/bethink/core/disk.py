"""Flushing and renaming, which systems do differently. Hooks use it, so it imports little."""

from __future__ import annotations

import os
import sys
import time

_RENAME_WAITS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


def flush(descriptor: int) -> None:
    """Return once what was written to a file, or renamed in a folder, would outlast a loss of power."""
    if sys.platform == "darwin":  # There, fsync stops at the drive's cache.
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError:  # Network drives lack it.
            pass
    os.fsync(descriptor)


def flush_folder(folder: str | os.PathLike[str]) -> None:
    if sys.platform != "win32":  # Windows cannot, and has no need.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            flush(descriptor)
        finally:
            os.close(descriptor)


def rename(source: str | os.PathLike[str], target: str | os.PathLike[str]) -> None:
    """Over the target, if there is one. Windows refuses for as long as a reader or a virus scanner has either open."""
    for seconds in _RENAME_WAITS if sys.platform == "win32" else ():
        try:
            os.replace(source, target)
            return
        except PermissionError:
            time.sleep(seconds)
    os.replace(source, target)
