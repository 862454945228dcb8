"""OpenClaw's SQLite database of sessions. Its rows are appended, so each session is read on from its last row."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bethink.harnesses.logs import fields
from bethink.harnesses.logs.events import Cursor, LineFormat, Record
from bethink.harnesses.logs.sqlite import Database, connected
from bethink.harnesses.logs.streams import SQLITE_MAGIC, decompress

_ROWS_AT_ONCE = 16


def holds_sessions(path: Path, start: bytes) -> bool:
    if start != SQLITE_MAGIC:
        return False
    with connected(path) as database:
        return {"session_id", "seq", "event_json"} <= database.columns("transcript_events")


class DatabaseLog:
    """The cursor holds, for each session, the last row read, that row's digest and the parser's state."""

    def __init__(self, entries: type[LineFormat], path: Path, cursor: Cursor, row_limit: int) -> None:
        self.unread: Counter[str] = Counter()
        self._entries, self._path = entries, path
        self._row_limit = row_limit
        self._sessions: dict[str, Cursor] = json.loads(json.dumps(cursor.get("sessions", {})))

    def cursor(self) -> Cursor:
        return {"sessions": self._sessions}

    def records(self) -> Iterator[Record | None]:
        with connected(self._path) as database:
            columns = database.columns("transcript_events")
            packed, time = (name if name in columns else "NULL" for name in ("event_zstd", "created_at"))
            select = (
                f"SELECT seq, CAST(event_json AS BLOB), CAST({packed} AS BLOB), {time} FROM transcript_events"
                " WHERE session_id = ? AND seq > ? AND typeof(seq) = 'integer' ORDER BY seq LIMIT ?"
            )
            sessions = database.rows("SELECT DISTINCT session_id FROM transcript_events")
            for (session,) in sessions:
                yield from self._session_records(database, select, session)

    def _session_records(self, database: Database, select: str, session: object) -> Iterator[Record | None]:
        name = str(session)
        place = self._sessions.get(name)
        last = place and database.rows(select, session, place["seq"] - 1, 1)
        if not place or not last or _row_digest(last[0]) != place["digest"]:  # new, or rewritten
            place = self._sessions[name] = {"seq": -1, "digest": "", "state": {"session": name}}
        parser = self._entries(place["state"], self.unread, name)
        # A few rows at a time, so that no lock is held while the caller works.
        while rows := database.rows(select, session, place["seq"], _ROWS_AT_ONCE):
            for row in rows:
                seq, plain, packed, time = row
                place.update(seq=seq, digest=_row_digest(row))
                entry = self._entry(plain or decompress(packed or b"", self._row_limit))
                yield parser.parse({"timestamp": time, **entry}) if entry else None

    def _entry(self, data: bytes | None) -> fields.Json:
        entry = fields.embedded_json(data.decode(errors="replace")) if data and len(data) <= self._row_limit else {}
        if not entry:
            self.unread["row that is archived, damaged or over limits.transcript_line_mb"] += 1
        return entry


def _row_digest(row: tuple[int, bytes | None, bytes | None, object]) -> str:
    return fields.digest(str(row[0]), row[1] or row[2] or b"")
