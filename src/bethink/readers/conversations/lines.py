"""Logs in JSON Lines: read a line at a time, from where the last reading stopped."""

from __future__ import annotations

import io
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from bethink.config import MEGABYTE
from bethink.core.errors import UnreadableFileError
from bethink.core.records import Location
from bethink.harnesses.logs import fields
from bethink.harnesses.logs.events import Cursor, LineFormat, Record
from bethink.harnesses.logs.streams import as_text, open_bytes
from bethink.harnesses.registry import HARNESSES
from bethink.readers.conversations.plain import Plain

FORMATS: dict[str, type[LineFormat]] = {"plain": Plain}
FORMATS |= {name: each.logs.lines for name, each in HARNESSES.items() if each.logs.lines}
_LINES_TO_RECOGNISE = 100
_LONG_LINES_TO_RECOGNISE = 4
_BYTES_TO_TELL_APART = 1 << 17
_MARK_BYTES = 1024
_JSON = json.JSONDecoder(strict=False)


def line_format(path: Path, line_limit: int) -> str | None:
    """The format of the first line that has one."""
    too_long = 0
    with open_bytes(path) as stream:
        for _ in range(_LINES_TO_RECOGNISE):
            raw = stream.readline(line_limit + 1)
            too_long += len(raw) > line_limit and not raw.endswith(b"\n")
            if too_long > _LONG_LINES_TO_RECOGNISE:
                break
            line = (len(raw) - raw.endswith(b"\n") <= line_limit and _decoded(raw)) or {}
            if names := [name for name, candidate in FORMATS.items() if candidate.recognises(line)]:
                opening = as_text(raw + stream.read(_BYTES_TO_TELL_APART)) if names[1:] else ""
                return next((name for name in names if FORMATS[name].claims(path, opening)), names[0])
    if too_long and {".jsonl", ".ndjson"}.intersection(map(str.lower, path.suffixes)):
        raise UnreadableFileError(f"it has a line over {line_limit // MEGABYTE} MB: raise limits.transcript_line_mb")
    return None


class LineLog:
    """Going on costs the same at any size: only the first and the latest bytes read are checked for a rewrite."""

    def __init__(self, path: Path, format_name: str, cursor: Cursor, line_limit: int) -> None:
        self.unread: Counter[str] = Counter()
        self._path = path
        self._line_limit = line_limit
        status = path.stat()
        self._file = [status.st_size, status.st_mtime_ns]
        if cursor.get("format") != format_name or not self._continues(cursor):
            cursor = {"offset": 0, "newlines": 0, "head": None, "tail": None, "state": {}}
        self._cursor = {**cursor, "format": format_name, "state": json.loads(json.dumps(cursor["state"]))}
        self._last_bytes = b""
        self._format = FORMATS[format_name](self._cursor["state"], self.unread, path)

    def cursor(self) -> Cursor:
        if self._last_bytes:
            self._cursor["tail"] = _mark(self._cursor["offset"], self._last_bytes)
        return {**self._cursor, "file": self._file}

    def records(self) -> Iterator[Record | None]:
        with open_bytes(self._path) as stream:
            is_file_itself = isinstance(stream.raw, io.FileIO)
            _advance(stream, self._cursor["offset"])
            while raw := stream.readline(self._line_limit + 1):
                size, too_long = len(raw), len(raw) > self._line_limit and not raw.endswith(b"\n")
                while too_long and not raw.endswith(b"\n") and (more := stream.readline(MEGABYTE)):
                    size, raw = size + len(more), more
                line = None if too_long else _decoded(raw)
                if line is None and not raw.endswith(b"\n"):
                    return  # still being written
                start, number = self._cursor["offset"], self._cursor["newlines"] + 1
                self._consume(raw, size, too_long)
                end = start + size - (len(raw[-2:]) - len(raw[-2:].rstrip(b"\r\n")))
                records = self._parse(line, raw, too_long)
                for record in records:
                    if record.time is None:
                        record.time = self._cursor.get("time")
                    self._cursor["time"] = record.time
                    record.location = Location((number, number), (start, end) if is_file_itself else None)
                    record.is_mid_line = record is not records[-1]
                yield from records or (None,)

    def _consume(self, raw: bytes, size: int, only_its_end: bool) -> None:
        if self._cursor["head"] is None and not only_its_end:
            head = raw[:_MARK_BYTES]
            self._cursor["head"] = _mark(self._cursor["offset"] + len(head), head)
        self._cursor["offset"] += size
        self._cursor["newlines"] += raw.endswith(b"\n")
        self._last_bytes = ((b"" if only_its_end else self._last_bytes) + raw[-_MARK_BYTES:])[-_MARK_BYTES:]

    def _parse(self, line: dict[str, Any] | None, raw: bytes, too_long: bool) -> list[Record]:
        if line is not None:
            return self._format.records(line)
        if too_long:
            self.unread[f"line over {self._line_limit // MEGABYTE} MB (limits.transcript_line_mb)"] += 1
        elif raw.strip():
            self.unread["line that is not a JSON object"] += 1
        return []

    def _continues(self, cursor: Cursor) -> bool:
        if cursor["file"] == self._file:
            return True
        if self._file[0] <= cursor["file"][0]:  # changed without growing
            return False
        for start, length, expected in filter(None, (cursor["head"], cursor["tail"])):
            with open_bytes(self._path) as stream:
                _advance(stream, start)
                if fields.digest(stream.read(length)) != expected:
                    return False
        return True


def _mark(end: int, data: bytes) -> list[object]:
    return [end - len(data), len(data), fields.digest(data)]


def _advance(stream: IO[bytes], offset: int) -> None:
    if stream.seekable():
        stream.seek(offset)
        return
    while offset and (skipped := len(stream.read(min(offset, MEGABYTE)))):
        offset -= skipped


def _decoded(raw: bytes) -> dict[str, Any] | None:
    try:
        value = _JSON.decode(as_text(raw))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
