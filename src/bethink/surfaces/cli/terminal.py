"""Writing to a terminal. All text that came from files passes through `safe`."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")

BOLD, DIM, MATCH, WARNING, PLACE = "1", "2", "1;33", "31", "36"


def safe(text: str) -> str:
    """Keeps line feeds and tabs. Other control characters, and those that reorder a line, are replaced, one for one."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", " \n"))


def safe_line(text: str) -> str:
    return safe(text).replace("\n", "\ufffd")


def is_styled() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")


def styled(text: str, style: str) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if text and is_styled() else text


def file_link(text: str, path: str) -> str:
    """Text that opens a file when clicked, in terminals that know OSC 8."""

    if not (is_styled() and os.path.isabs(path)):
        return text
    return f"\x1b]8;;{Path(path).as_uri()}\x1b\\{text}\x1b]8;;\x1b\\"


def warn(message: str) -> None:
    print(f"bethink: {safe_line(message)}", file=sys.stderr)


def report_failure(error: Exception) -> None:
    """One line. A query's syntax error draws a caret under it, which only a person is shown."""
    first, _, caret = str(error).partition("\n") if hasattr(error, "offset") else (str(error), "", "")
    warn(first)
    if caret and sys.stderr.isatty():
        print(safe(caret), file=sys.stderr)


def table(rows: Sequence[Sequence[object]]) -> str:
    """The first row is the heading."""
    cells = [[safe_line(f"{cell:,}" if type(cell) is int else str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    heading, *lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    return "\n".join([styled(heading, DIM), *lines])
