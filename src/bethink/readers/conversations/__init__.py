"""Conversation logs of any harness, recognised by content and read as a stream of records."""

from __future__ import annotations

from pathlib import Path

from bethink.config import MEGABYTE, LimitsConfig
from bethink.readers.conversations.events import Cursor, Log
from bethink.readers.conversations.exports import ZIP_MAGIC, ExportLog, is_export
from bethink.readers.conversations.lines import LineLog, line_format
from bethink.readers.conversations.openclaw_database import MAGIC, DatabaseLog, holds_sessions
from bethink.readers.conversations.streams import Allowance, check_unpacked_size

_DATABASE, _EXPORT = "openclaw-database", "export"


def log_format(path: Path, limits: LimitsConfig) -> str | None:
    """None if the file is no log. Like reading one, this can raise `UnreadableFileError` and `OSError`."""
    limit = limits.transcript_line_mb * MEGABYTE
    with path.open("rb") as file:
        start = file.read(len(MAGIC))
    if start == MAGIC:
        return _DATABASE if holds_sessions(path) else None
    if not start.startswith((ZIP_MAGIC, b"[")) and (name := line_format(path, limit)):
        check_unpacked_size(path, Allowance(path, limits))
        return name
    return _EXPORT if is_export(path, limits) else None


def open_log(path: Path, format_name: str, cursor: Cursor, limits: LimitsConfig) -> Log:
    """The log stands at `cursor` if that still fits the file, and otherwise at its start."""
    limit = limits.transcript_line_mb * MEGABYTE
    if format_name == _DATABASE:
        return DatabaseLog(path, cursor, limit)
    if format_name == _EXPORT:
        return ExportLog(path, cursor, limits)
    return LineLog(path, format_name, cursor, limit)
