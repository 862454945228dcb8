"""Advisory locks. They belong to an open file, so they end with their process. `filelock` is slow to import."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

_RETRY_SECONDS = 0.005
_held: set[int] = set()

if sys.platform == "win32":
    import msvcrt

    def share(descriptor: int) -> None:
        """Nothing to do: Windows does not delete a file that is open."""

    def try_exclusive(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        return True

    def remove_and_close(path: Path, descriptor: int) -> None:
        os.close(descriptor)
        with suppress(PermissionError, FileNotFoundError):  # Somebody else has it open.
            os.unlink(path)

else:
    import fcntl

    def _drop_inherited_locks() -> None:
        """A forked child that outlives a killed writer must not keep its lock."""
        while _held:
            os.close(_held.pop())

    os.register_at_fork(after_in_child=_drop_inherited_locks)

    def share(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_SH)

    def try_exclusive(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def remove_and_close(path: Path, descriptor: int) -> None:
        """Remove a locked file before the lock ends, unless the name has passed to another file."""
        try:
            if is_at(path, descriptor):
                os.unlink(path)
        finally:
            os.close(descriptor)


def is_at(path: Path, descriptor: int) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(os.stat(path), os.fstat(descriptor))
    return False


def lock_file(path: Path, timeout: float) -> int | None:
    """Create and lock the file, or give None if it stays taken. Give the descriptor back to `unlock_file`."""
    deadline = time.monotonic() + timeout
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            locked = try_exclusive(descriptor)
            if locked and is_at(path, descriptor):  # Its last holder may have removed it in the meantime.
                _held.add(descriptor)
                return descriptor
        except BaseException:
            os.close(descriptor)
            raise
        os.close(descriptor)
        if not locked:
            if not time.monotonic() < deadline:
                return None
            time.sleep(_RETRY_SECONDS)


def unlock_file(path: Path, descriptor: int) -> None:
    _held.discard(descriptor)
    remove_and_close(path, descriptor)
