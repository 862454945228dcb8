"""Finds long tables by the wide gaps in their lines, and follows them from page to page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from bethink.readers.document import Block

_LEAST_ROWS = 6
# One line without a gap, between two that have one, is a cell that wrapped.
_ROWS = re.compile(r"^[^\t\n]*+\t.*+(?:\n++(?:[^\t\n]++\n++)?[^\t\n]*+\t.*+)*+", re.MULTILINE)


def with_columns(blocks: list[Block]) -> Iterator[Block]:
    header = ""  # of the table in which the block before ended
    for block in blocks:
        carried, header, done = header, "", 0
        for table in () if block.level else _ROWS.finditer(block.text):
            rows = list(filter(None, table[0].split("\n")))
            goes_on = _is_at_edge(block.text[: table.start()]) and carried.count("\t") == rows[0].count("\t")
            reaches_end = _is_at_edge(block.text[table.end() :])
            if not goes_on and (len(rows) < _LEAST_ROWS or any(map(str.isdigit, rows[0].split("\t")))):
                continue
            names = carried if goes_on else rows[0]
            yield replace(block, text=block.text[done : table.start()])
            yield from (
                replace(block, text=row, columns=None if row == names else names.replace("\t", " | ")) for row in rows
            )
            header, done = names if reaches_end else "", table.end()
        yield replace(block, text=block.text[done:]) if done else block


def _is_at_edge(beyond: str) -> bool:
    """A running head or foot may stand beyond it."""
    return "\n" not in beyond.strip() and len(beyond) < 120
