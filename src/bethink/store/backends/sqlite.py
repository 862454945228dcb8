"""The embedded store: one SQLite file in write-ahead mode."""

from __future__ import annotations

import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bethink.core.errors import StorageError
from bethink.store.database import Row, Transaction

if TYPE_CHECKING:
    from bethink.store.catalog import Catalog
    from bethink.store.search.vector_source import VectorSource

_WAIT_SECONDS = 120.0
_PRAGMAS = ("synchronous = FULL", "secure_delete = ON", "cache_size = -32000", "journal_size_limit = 16000000")
_UNDECODABLE = "Could not decode to UTF-8"
_REMEDIES = {
    sqlite3.SQLITE_BUSY: "another process has held it for two minutes; try again",
    sqlite3.SQLITE_FULL: "free some disk space and try again",
    sqlite3.SQLITE_IOERR: "check the disk and its free space",
    sqlite3.SQLITE_READONLY: "check the workspace's permissions",
    sqlite3.SQLITE_CANTOPEN: "check the workspace's permissions",
    sqlite3.SQLITE_CORRUPT: "it has been left as it is; run `bethink doctor`, and restore a backup",
    sqlite3.SQLITE_NOTADB: "it has been left as it is; run `bethink doctor`, and restore a backup",
}


def _primary_code(error: sqlite3.Error) -> int:
    if str(error).startswith(_UNDECODABLE):  # Python notices this damage, and gives it no code.
        return sqlite3.SQLITE_CORRUPT
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


class _SqliteTransaction(Transaction):
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        return self._connection.execute(sql, parameters).fetchall()

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self._connection.executemany(sql, rows)


class SqliteDatabase:
    is_shared = False

    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: list[sqlite3.Connection] = []
        self._closed = False
        self._inode: int | None = None
        # Threads queue here, which is quicker and fairer than SQLite's polling.
        self._writing = threading.Lock()

    @property
    def has_file(self) -> bool:
        """To be asked first: opening an emptied file deletes its write-ahead log, which may be all that is left."""
        return self.path.exists() and self.path.stat().st_size > 0

    def read(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN")

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self._writing, self._transaction("BEGIN IMMEDIATE") as db:
            yield db

    def tables(self, db: Transaction) -> set[str]:
        return {name for (name,) in db.run("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def create(self, db: Transaction, statement: str) -> None:
        db.run(statement)

    def vector_source(self, catalog: Catalog, root: Path, model: str) -> VectorSource:
        from bethink.store.search.vector_index import VectorIndex

        return VectorIndex(catalog, root, model)

    def erase_remnants(self) -> None:
        with self._writing, self._connection() as connection:
            connection.execute("VACUUM")  # secure_delete misses the copies that rebalancing a page leaves
            is_busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_busy:
            raise StorageError(f"another process keeps reading {self.path}, so old copies remain: try again")

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        with self._connection() as connection:
            try:
                connection.execute(begin)
                yield _SqliteTransaction(connection)
                connection.commit()
            finally:
                connection.rollback()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        if self._closed:
            raise StorageError("the workspace has been closed: open it again")
        self._require_same_file()
        try:
            connection = self._borrow()
            try:
                yield connection
            finally:
                self._idle.append(connection)
                if self._closed:
                    self.close()
        except sqlite3.Error as error:
            remedy = _REMEDIES.get(_primary_code(error))
            if remedy is None:
                raise
            reason = str(error).partition(" with text ")[0]  # which may be secret
            raise StorageError(f"cannot use the catalog {self.path} ({reason}): {remedy}") from error

    def _require_same_file(self) -> None:
        """Open connections would go on writing to a file that nobody will read again."""
        try:
            inode = self.path.stat().st_ino
        except OSError:
            inode = None
        if self._inode not in (None, inode):
            raise StorageError(f"{self.path} was deleted or replaced while it was open: start this program again")
        self._inode = inode

    def _borrow(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            connection = sqlite3.connect(self.path, _WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            _switch_to_write_ahead(connection)
            for pragma in _PRAGMAS:
                connection.execute(f"PRAGMA {pragma}")
            # SQLite's own knows ASCII alone.
            connection.create_function("lower", 1, lambda text: text and text.lower(), deterministic=True)
        except BaseException as error:
            connection.close()
            if isinstance(error, UnicodeDecodeError):  # SQLite's message quotes a damaged schema.
                raise sqlite3.DatabaseError(f"{_UNDECODABLE} its schema") from error
            raise
        return connection


def _switch_to_write_ahead(connection: sqlite3.Connection) -> None:
    # SQLite ignores its busy timeout here, so processes that start together must take turns themselves.
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if _primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
