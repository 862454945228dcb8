"""Looks for damage in a catalog, and changes nothing."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path

from bethink.core.errors import StorageError
from bethink.core.kinds import KINDS
from bethink.store import dump, migrations
from bethink.store.backends import seals
from bethink.store.backends.sqlite import SqliteDatabase
from bethink.store.catalog import known_format, last_id, named_format
from bethink.store.database import Database, Transaction
from bethink.store.tables import passages


def _orphans(table: str, column: str, parent: str, key: str = "id") -> str:
    return (
        f"{table} t WHERE t.{column} IS NOT NULL AND NOT EXISTS (SELECT 1 FROM {parent} p WHERE p.{key} = t.{column})"
    )


# What no sequence of writes can lead to.
_IMPOSSIBLE = {
    "passages without their text": _orphans("passages", "text_hash", "texts", "hash"),
    "passages without their file": _orphans("passages", "source_id", "sources"),
    "passages without their session": _orphans("passages", "session_id", "sessions"),
    "members without their collection": _orphans("members", "collection_id", "collections"),
    "members without their file": _orphans("members", "source_id", "sources"),
    **{
        f"rows of {table} with unknown labels": f"{table} WHERE class NOT IN (0, 1, 2) OR untrusted NOT IN (0, 1)"
        for table in ("passages", "sources", "collections", "session_rises", "written_files")
    },
    "passages of no known kind": f"passages WHERE kind NOT IN {tuple(KINDS)}",
    "notes dated outside the calendar": "passages WHERE thread IS NULL AND abs(created_at) >= 253402300800",
    "passages below their own labels": "passages WHERE class < own_class OR untrusted < own_untrusted",
    "vectors of the wrong size": "vectors WHERE NOT EXISTS (SELECT 1 FROM settings "
    "WHERE name = 'dimensions of ' || model AND value = CAST(length(vector) / 2 AS TEXT))",
}
_COUNTED = ("passages", "sources", "collections", "sessions", "history")


def in_catalog(database: Database) -> str | None:
    """The first damage found, if there is a catalog. A newer format, or a store that is out of reach, raises."""
    if isinstance(database, SqliteDatabase):
        if not database.has_file:
            return None
        if problem := _in_file(database.path):
            return problem
    with database.read() as db:
        if not (present := database.tables(db)):
            return None
        if (version := named_format(database, db)) is None:
            return "it names no format"
        known_format(version, "the catalog")
        for table in dump.layout(version):
            if table.name not in present:
                return f"it lacks the table {table.name}"
            if isinstance(database, SqliteDatabase) and dump.described(db, table.name) != table:
                return f"the table {table.name} has other columns"
        if version != migrations.current_format():
            return None
        if isinstance(database, SqliteDatabase) and dump.described(db, seals.TABLE).columns != seals.COLUMNS:
            return "it lacks its checksums"
        return in_rows(db)


def in_rows(db: Transaction) -> str | None:
    for what, rows in _IMPOSSIBLE.items():
        if count := db.value(f"SELECT count(*) FROM {rows}"):
            return f"{what}: {count:,}"
    for table in _COUNTED:
        if (db.value(f"SELECT max(id) FROM {table}") or 0) > last_id(db, table):
            return f"the counter of {table} is behind their ids"
    texts = dump.Table("texts", ("hash", "body"), ("BLOB", "TEXT"), ("hash",))
    for page in dump.pages(db, texts):
        if any(not isinstance(body, str) or passages.content_hash(body.encode()) != digest for digest, body in page):
            return "a text does not match its checksum"
    if broken := db.broken_tables():
        return f"rows of {' and '.join(broken)} do not match their checksums"
    return None


def in_structure(path: Path) -> str | None:
    """Damage to SQLite's own pages and indexes, which writing to the file could spread."""
    return _in_file(path, with_values=False)


def _in_file(path: Path, *, with_values: bool = True) -> str | None:
    """Through a connection that cannot write: an ordinary one would fold the write-ahead log into the damage."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", 120, uri=True)) as connection:
            connection.execute("BEGIN")
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
            if verdict != "ok":
                return " ".join(verdict.removeprefix("*** in database main ***").split())
            if connection.execute("SELECT 1 FROM sqlite_master WHERE x'' <= max(type, name, tbl_name)").fetchone():
                return "a name in its schema is not text"
            tables = connection.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'").fetchall()
            for name, _ in tables if with_values else ():
                for _ in connection.execute('SELECT * FROM "{}"'.format(name.replace('"', '""'))):
                    pass  # SQLite does not check that text is UTF-8. Reading it does.
    except UnicodeDecodeError:
        return "its schema is not UTF-8"
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            raise StorageError(f"cannot read {path} ({error}): check its permissions and the disk") from error
        return str(error).partition(" with text ")[0]
    return None
