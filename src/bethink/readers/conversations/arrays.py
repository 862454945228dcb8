"""A log of JSON Lines that was saved as one JSON array."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from bethink.config import LimitsConfig
from bethink.core.errors import UnreadableFileError
from bethink.harnesses.logs import fields
from bethink.harnesses.logs.events import Cursor, Record
from bethink.readers.conversations.exports import items_in
from bethink.readers.conversations.lines import FORMATS

ARRAY_FORMATS = {f"{name}-array": lines for name, lines in FORMATS.items()}

_ITEMS_TO_RECOGNISE = 5


def array_format(path: Path, limits: LimitsConfig) -> str | None:
    try:
        with closing(items_in(path, limits)) as items:
            for item in map(fields.table, islice(items, _ITEMS_TO_RECOGNISE)):
                if names := [name for name, lines in ARRAY_FORMATS.items() if lines.recognises(item)]:
                    opening = json.dumps([item, *islice(items, _ITEMS_TO_RECOGNISE)]) if names[1:] else ""
                    return next((name for name in names if ARRAY_FORMATS[name].claims(path, opening)), names[0])
    except UnreadableFileError:
        pass  # It may yet be an export, whose reader says what is wrong.
    return None


class ArrayLog:
    """An array is written anew each time. So the cursor only lets an interrupted reading of one file go on."""

    def __init__(self, path: Path, format_name: str, cursor: Cursor, limits: LimitsConfig) -> None:
        self.unread: Counter[str] = Counter()
        self._path = path
        self._limits = limits
        status = path.stat()
        start: Cursor = {"file": [status.st_size, status.st_mtime_ns], "items": 0, "time": None, "state": {}}
        continues = "items" in cursor and cursor["file"] == start["file"]
        self._cursor: Cursor = json.loads(json.dumps(cursor)) if continues else start
        self._format = ARRAY_FORMATS[format_name](self._cursor["state"], self.unread, path)

    def cursor(self) -> Cursor:
        return dict(self._cursor)

    def records(self) -> Iterator[Record | None]:
        for item in islice(items_in(self._path, self._limits), self._cursor["items"], None):
            self._cursor["items"] += 1
            records = self._format.records(item) if isinstance(item, dict) else []
            if not isinstance(item, dict):
                self.unread["item that is not a JSON object"] += 1
            for record in records:
                record.time = self._cursor["time"] = self._cursor["time"] if record.time is None else record.time
                record.is_mid_line = record is not records[-1]
            yield from records or (None,)
