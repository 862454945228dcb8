"""Small facts about files that several rooms need."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO


def printable_path(path: str) -> str:
    """A path as valid Unicode: bytes of a name that are not UTF-8 are written as escapes."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def is_path(text: str) -> bool:
    """Whether the system could take it as one."""
    try:
        return b"\0" not in os.fsencode(text)
    except UnicodeEncodeError:
        return False


def from_here(path: str) -> str:
    """`.` and `./drafts` mean what they do in the shell. A bare name is left as it is."""
    return os.path.abspath(path) if path.split(os.sep)[0] in (os.curdir, os.pardir) else path


def folders_above(path: str) -> Iterator[str]:
    """The innermost first."""
    while path != (path := os.path.dirname(path)):
        yield path


def current_folder() -> str:
    """Empty if it has been deleted."""
    try:
        return printable_path(os.getcwd())
    except OSError:
        return ""


def file_stem(path: str) -> str:
    return os.path.splitext(os.path.basename(printable_path(path)))[0]


def file_signature(status: os.stat_result) -> str:
    """What shows a file to be unchanged without reading it. The change time catches edits that restore the other."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def modified_at(signature: str) -> float:
    return int(signature.split(":")[1]) / 1e9


def changed_at(signature: str) -> float:
    """The change time in a signature, which no program can set. Without one, the file may have changed at any time."""
    return int(signature.rpartition(":")[2]) / 1e9 if signature else 1e18


def open_regular(path: str) -> BinaryIO:
    """Open a file for reading, unless a link or a pipe has taken its place since it was listed."""
    flags = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    file = open(path, "rb", opener=lambda name, mode: os.open(name, mode | flags))  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise OSError(errno.EINVAL, "not a regular file", path)
    return file
