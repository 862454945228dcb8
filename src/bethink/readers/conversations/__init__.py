"""Conversation logs of any harness, recognised by content and read as a stream of records."""

from __future__ import annotations

from pathlib import Path

from bethink.config import MEGABYTE, LimitsConfig
from bethink.harnesses.logs.events import Cursor, Log
from bethink.harnesses.logs.streams import SQLITE_MAGIC, Allowance, check_unpacked_size
from bethink.harnesses.registry import HARNESSES
from bethink.readers.conversations.arrays import ARRAY_FORMATS, ArrayLog, array_format
from bethink.readers.conversations.exports import ZIP_MAGIC, ExportLog, is_export
from bethink.readers.conversations.lines import LineLog, line_format

_EXPORT = "export"
_FILES = {name: its for each in HARNESSES.values() for name, its in each.logs.files.items()}


def log_format(path: Path, limits: LimitsConfig) -> str | None:
    """None if the file is no log. Like reading one, this can raise `UnreadableFileError` and `OSError`."""
    limit = limits.transcript_line_mb * MEGABYTE
    with path.open("rb") as file:
        start = file.read(len(SQLITE_MAGIC))
    name = next((name for name, its in _FILES.items() if its.recognises(path, start)), None)
    if name or start == SQLITE_MAGIC:
        return name
    if start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[") and (name := array_format(path, limits)):
        return name
    if not start.startswith((ZIP_MAGIC, b"[")) and (name := line_format(path, limit)):
        check_unpacked_size(path, Allowance(path, limits))
        return name
    return _EXPORT if is_export(path, limits) else None


def open_log(path: Path, format_name: str, cursor: Cursor, limits: LimitsConfig) -> Log:
    """The log stands at `cursor` if that still fits the file, and otherwise at its start."""
    limit = limits.transcript_line_mb * MEGABYTE
    if format_name in _FILES:
        return _FILES[format_name].open(path, cursor, limit)
    if format_name in ARRAY_FORMATS:
        return ArrayLog(path, format_name, cursor, limits)
    if format_name == _EXPORT:
        return ExportLog(path, cursor, limits)
    return LineLog(path, format_name, cursor, limit)


def with_subagents(log: Path) -> list[Path]:
    return [log, *(path for each in HARNESSES.values() for path in each.sessions.subagent_logs(log))]
