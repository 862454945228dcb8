"""When a file came into being. With its inode, that names it through any renaming: an inode alone is soon reused."""

from __future__ import annotations

import os
import stat
import struct
import sys

_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME = -100, 0x100, 0x800
_STATX_BYTES, _BTIME_OFFSET = 256, 80


def birth_of(path: str, status: os.stat_result) -> str:
    """Where the system keeps no such time, a file is known only until it is edited, and a folder not at all."""
    if born := getattr(status, "st_birthtime", None) or _by_statx(path):
        return str(born)
    return "" if stat.S_ISDIR(status.st_mode) else f"{status.st_size}:{status.st_mtime_ns}"


def _by_statx(path: str) -> int | None:
    """Python's `stat` leaves it out on Linux."""
    if sys.platform == "linux":
        import ctypes

        found, statx = ctypes.create_string_buffer(_STATX_BYTES), getattr(ctypes.pythonapi, "statx", None)
        if statx and statx(_AT_FDCWD, os.fsencode(path), _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, found) == 0:
            seconds, nanoseconds = struct.unpack_from("qI", found, _BTIME_OFFSET)
            if struct.unpack_from("I", found)[0] & _STATX_BTIME:
                return int(seconds * 10**9 + nanoseconds)
    return None
