"""The catalog as plain tables, which is how it moves into an archive and from one store to another."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from bethink.core.errors import StorageError
from bethink.store import changes
from bethink.store.backends.sqlite import SqliteDatabase
from bethink.store.catalog import count_up, create_schema
from bethink.store.database import Database, Row, Transaction, placeholders

# These say how far indexes and Markdown copies have come, so they mean nothing in another place.
_LOCAL = ("changes", "memory_files")
_OWNERS = ("passages", "collections", "sessions", "history", "forgotten")
_PAGE = 500


class Table(NamedTuple):
    name: str
    columns: tuple[str, ...]
    types: tuple[str, ...]  # INTEGER, REAL, TEXT or BLOB
    key: tuple[str, ...]


def layout(version: int) -> list[Table]:
    """The tables of a format. Names reach SQL only from here, never from an archive."""
    with closing(SqliteDatabase(Path(":memory:"))) as scratch, scratch.write() as db:
        create_schema(scratch, db, version)
        return [described(db, name) for name in sorted(scratch.tables(db))]


def portable(version: int) -> list[Table]:
    return [table for table in layout(version) if table.name not in _LOCAL]


def pages(db: Transaction, table: Table) -> Iterator[list[Row]]:
    """All rows, a few at a time. A table without a key is small, and comes whole."""
    select, key = f"SELECT {', '.join(table.columns)} FROM {table.name}", ", ".join(table.key)
    if not key:
        yield db.run(select)
        return
    order, places = f"ORDER BY {key} LIMIT {_PAGE}", [table.columns.index(name) for name in table.key]
    page = db.run(f"{select} {order}")
    while page:
        yield page
        last = [page[-1][place] for place in places]
        page = db.run(f"{select} WHERE ({key}) > ({placeholders(len(last))}) {order}", last)


def fill(db: Transaction, table: Table, rows: Iterable[Row]) -> None:
    names = ", ".join(table.columns)
    db.run_many(f"INSERT INTO {table.name} ({names}) VALUES ({placeholders(len(table.columns))})", rows)


def stage(
    database: SqliteDatabase, db: Transaction, version: int, contents: Iterable[tuple[Table, Iterable[Row]]]
) -> None:
    """Make a new catalog of rows from outside. Rows that the schema does not allow raise ValueError."""
    create_schema(database, db, version)
    db.run("DELETE FROM settings")
    for table, rows in contents:
        try:
            fill(db, table, rows)
        except (sqlite3.IntegrityError, OverflowError) as error:
            raise ValueError(f"{table.name}: {error}") from error
    db.run("DELETE FROM settings WHERE substr(name, 1, 8) = 'nearest_'")  # how far a pgvector table had come


def replace_all(database: Database, db: Transaction, source: Transaction, version: int) -> None:
    """Make one catalog hold just what another does."""
    if not database.tables(db):
        create_schema(database, db, version)
    for table in layout(version):
        db.run(f"DELETE FROM {table.name}")
        for page in pages(source, table):
            if database.is_shared and any(type(value) is str and "\0" in value for row in page for value in row):
                raise StorageError(f"{table.name} holds a NUL character, which only the embedded store can take")
            fill(db, table, page)
    # The log starts past its first entry, so that no index, not even an empty one, can take itself to be in step.
    count_up(db, "changes", 1)
    changes.record(db, "reset", [])


def holds_anything(database: Database, db: Transaction) -> bool:
    return bool(database.tables(db)) and any(db.run(f"SELECT 1 FROM {name} LIMIT 1") for name in _OWNERS)


def described(db: Transaction, name: str) -> Table:
    """As SQLite has it."""
    columns = db.run("SELECT name, type, pk FROM pragma_table_info(?) ORDER BY cid", (name,))
    key = tuple(column for _, column in sorted((rank, column) for column, _, rank in columns if rank))
    return Table(name, tuple(each[0] for each in columns), tuple(each[1] for each in columns), key)
