"""Tells a file that an editor is still saving from one that it has saved. Half a save must not pass for an edit."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable
from pathlib import Path

# For how long after its last change each sign is believed. The surer the sign, the longer.
_STILL_OPEN_SECONDS = 30.0
_CUT_SECONDS = 5.0
_SHORT_SECONDS = 0.25


def seconds_to_trust(path: Path, expected: Callable[[bytes], bytes]) -> float:
    """How long the file must have been left alone to count as saved. `expected` makes it as it would be unedited."""
    if _is_open_for_writing(path):
        return _STILL_OPEN_SECONDS
    data = path.read_bytes().replace(b"\r\n", b"\n")
    if (whole := expected(data)) == data:
        return 0.0
    last_line = data.rpartition(b"\n")[2]
    if last_line and b"\n" + last_line + b"\n" not in b"\n" + whole:
        return _CUT_SECONDS if b"\n" + last_line in b"\n" + whole else _SHORT_SECONDS
    return _SHORT_SECONDS if last_line or whole.startswith(data) else 0.0


def _is_open_for_writing(path: Path) -> bool:
    """Linux refuses a read lease on such a file. Other systems do not tell."""
    if sys.platform == "linux":
        import fcntl

        with path.open("rb") as file:
            try:
                # A writer that comes while the lease is held sends a signal, and the default one would be fatal.
                fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except OSError as error:
                return isinstance(error, BlockingIOError)
    return False
