"""OpenClaw's SQLite database of sessions. It belongs to a running program, so it is only ever opened read-only."""

from __future__ import annotations

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bethink.core.errors import UnreadableFileError
from bethink.harnesses.logs import fields
from bethink.harnesses.logs.events import Cursor, LineFormat, Record
from bethink.harnesses.logs.streams import SQLITE_MAGIC, decompress

_WAL_MODE_OFFSET = 18
_ROWS_AT_ONCE = 16


def holds_sessions(path: Path, start: bytes) -> bool:
    if start != SQLITE_MAGIC:
        return False
    with _connected(path) as database:
        return {"session_id", "seq", "event_json"} <= _columns(database)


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
        with _connected(self._path) as database:
            columns = _columns(database)
            packed, time = (name if name in columns else "NULL" for name in ("event_zstd", "created_at"))
            select = (
                f"SELECT seq, CAST(event_json AS BLOB), CAST({packed} AS BLOB), {time} FROM transcript_events"
                " WHERE session_id = ? AND seq > ? AND typeof(seq) = 'integer' ORDER BY seq LIMIT ?"
            )
            sessions = database.execute("SELECT DISTINCT session_id FROM transcript_events").fetchall()
            for (session,) in sessions:
                yield from self._session_records(database, select, session)

    def _session_records(self, database: sqlite3.Connection, select: str, session: object) -> Iterator[Record | None]:
        name = str(session)
        place = self._sessions.get(name)
        last = place and database.execute(select, (session, place["seq"] - 1, 1)).fetchone()
        if not place or not last or _row_digest(last) != place["digest"]:  # new, or rewritten
            place = self._sessions[name] = {"seq": -1, "digest": "", "state": {"session": name}}
        parser = self._entries(place["state"], self.unread, name)
        # A few rows at a time, so that no lock is held while the caller works.
        while rows := database.execute(select, (session, place["seq"], _ROWS_AT_ONCE)).fetchall():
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


def _columns(database: sqlite3.Connection) -> set[str]:
    """None of a view, whose rows may never end."""
    tables = "SELECT 1 FROM sqlite_master WHERE name = 'transcript_events' AND sql LIKE 'CREATE TABLE%'"
    if not database.execute(tables).fetchone():
        return set()
    return {row[1] for row in database.execute("PRAGMA table_info(transcript_events)")}


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    with path.open("rb") as file:
        uses_wal = file.read(_WAL_MODE_OFFSET + 1)[_WAL_MODE_OFFSET:] == b"\2"
    # Even a reader leaves -wal and -shm files behind. Where there are none, nobody has the database open.
    is_idle = uses_wal and not Path(f"{path}-wal").exists()
    try:
        address = f"{path.absolute().as_uri()}?{'immutable=1' if is_idle else 'mode=ro'}"
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            yield database
    except sqlite3.Error as error:
        raise UnreadableFileError(f"SQLite cannot read it: {' '.join(str(error).split())[:200]}") from error
    except UnicodeDecodeError as error:  # SQLite's message quotes the damaged bytes
        raise UnreadableFileError("SQLite cannot read it: its schema is damaged") from error
