"""Logs that are one JSON document, which the harness writes anew after each message."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from bethink.config import MEGABYTE
from bethink.core.errors import UnreadableFileError
from bethink.harnesses.logs import FileFormat
from bethink.harnesses.logs.events import Cursor, Record
from bethink.harnesses.logs.streams import as_text, open_bytes

_OPENING_BYTES = 4096
_BEFORE_JSON = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"

Parser = Callable[[object, Path, Counter[str]], Iterable[Record]]


def json_document(opening: Callable[[Path, str], bool], records: Parser) -> FileFormat:
    """`opening` is given only the start of the text, so that a file is known also while it is being written."""

    def recognises(path: Path, start: bytes) -> bool:
        if start.lstrip(_BEFORE_JSON)[:1] not in b"[{":
            return False
        with open_bytes(path) as stream:
            return opening(path, as_text(stream.read(_OPENING_BYTES)).lstrip())

    return FileFormat(recognises, partial(_DocumentLog, records))


class _DocumentLog:
    """Any change has the file read from its start. The cursor only lets an interrupted reading go on."""

    def __init__(self, parse: Parser, path: Path, cursor: Cursor, limit: int) -> None:
        self.unread: Counter[str] = Counter()
        self._parse, self._path, self._limit = parse, path, limit
        status = path.stat()
        start: Cursor = {"file": [status.st_size, status.st_mtime_ns], "offset": 0, "records": 0, "time": None}
        self._cursor = dict(cursor) if "records" in cursor and cursor["file"] == start["file"] else start

    def cursor(self) -> Cursor:
        return dict(self._cursor)

    def records(self) -> Iterator[Record | None]:
        cursor = self._cursor
        if cursor.get("is_done"):
            return
        for record in islice(self._parse(self._document(), self._path, self.unread), cursor["records"], None):
            record.time = cursor["time"] if record.time is None else record.time
            cursor.update(offset=cursor["file"][0], records=cursor["records"] + 1, time=record.time)
            yield record
        cursor["is_done"] = True

    def _document(self) -> object:
        with open_bytes(self._path) as stream:
            data = stream.read(self._limit + 1)
        if len(data) > self._limit:
            raise UnreadableFileError(f"it is over {self._limit // MEGABYTE} MB: raise limits.transcript_line_mb")
        try:
            return json.loads(as_text(data), strict=False)
        except (ValueError, RecursionError) as error:
            raise UnreadableFileError("its JSON is damaged, or is still being written") from error
