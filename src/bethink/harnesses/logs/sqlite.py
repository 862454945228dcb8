"""Reads a SQLite database that belongs to a running program. Nothing here writes, or keeps a lock between calls."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from bethink.core.errors import UnreadableFileError

_WAL_MODE_OFFSET = 18
_NO_LOCKS = "win32-none" if os.name == "nt" else "unix-none"


class Database:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._connection = connection

    def rows(self, sql: str, *values: object) -> list[Any]:
        return self._run(sql, values).fetchall()

    def named_rows(self, sql: str, *values: object) -> list[dict[str, Any]]:
        found = self._run(sql, values)
        names = [column[0] for column in found.description]
        return [dict(zip(names, row, strict=True)) for row in found.fetchall()]

    def columns(self, table: str) -> set[str]:
        """None of a missing table, nor of a view, whose rows may never end."""
        if not self.rows("SELECT 1 FROM sqlite_master WHERE name = ? AND sql LIKE 'CREATE TABLE%'", table):
            return set()
        return {name for (name,) in self.rows("SELECT name FROM pragma_table_info(?)", table)}

    def selection(self, table: str, wanted: Sequence[str]) -> str:
        """For a SELECT. A column that this version of the program lacks is NULL."""
        present = self.columns(table)
        return ", ".join(name if name in present else f"NULL AS {name}" for name in wanted)

    def _run(self, sql: str, values: Sequence[object]) -> sqlite3.Cursor:
        """An id may come from JSON, which can spell characters that SQLite cannot take."""
        given = [each.encode(errors="replace").decode() if isinstance(each, str) else each for each in values]
        return self._connection.execute(sql, given)


@contextmanager
def connected(path: Path) -> Iterator[Database]:
    with path.open("rb") as file:
        uses_wal = file.read(_WAL_MODE_OFFSET + 1)[_WAL_MODE_OFFSET:] == b"\2"
    # Even a reader leaves -wal and -shm files behind. Where there are none, nobody has the database open.
    has_journal, has_index = (Path(f"{path.resolve()}-{end}").exists() for end in ("wal", "shm"))
    # A copy, or what a crash left. With no locks and the file to itself, SQLite keeps the journal's index in memory.
    is_abandoned = uses_wal and has_journal and not has_index
    mode = "immutable=1" if uses_wal and not has_journal else f"mode=ro&vfs={_NO_LOCKS}" if is_abandoned else "mode=ro"
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)) as connection:
            if is_abandoned:
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.text_factory = lambda data: data.decode(errors="replace")
            yield Database(path, connection)
    except sqlite3.Error as error:
        raise UnreadableFileError(f"SQLite cannot read it: {' '.join(str(error).split())[:200]}") from error
    except UnicodeDecodeError as error:  # SQLite's message quotes the damaged bytes
        raise UnreadableFileError("SQLite cannot read it: its schema is damaged") from error
