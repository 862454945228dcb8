"""The embedded store: one SQLite file in write-ahead mode."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from bethink.core import file_locks, turns
from bethink.core.errors import StorageError
from bethink.store.backends import patience, seals
from bethink.store.backends.seals import SealingConnection
from bethink.store.database import Row, Transaction

if TYPE_CHECKING:
    from bethink.store.catalog import Catalog
    from bethink.store.search.vector_source import VectorSource

T = TypeVar("T")

_READERS_WAIT_MS = 30_000  # for a recovery to end, and a checkpoint for readers
_TRY_MS = 1000
_PRAGMAS = (
    *("synchronous = FULL", "fullfsync = ON", "secure_delete = ON"),
    *("cache_size = -32000", "journal_size_limit = 16000000"),
)
_OLDEST = (3, 35, 0)  # the first with RETURNING
_UNDECODABLE = "Could not decode to UTF-8"
_REMEDIES = {
    sqlite3.SQLITE_BUSY: patience.BUSY_ADVICE,
    sqlite3.SQLITE_FULL: "free some disk space and try again",
    sqlite3.SQLITE_IOERR: "check the disk and its free space",
    sqlite3.SQLITE_READONLY: "check the workspace's permissions",
    sqlite3.SQLITE_CANTOPEN: "check the workspace's permissions",
    sqlite3.SQLITE_CORRUPT: "it has been left as it is; run `bethink doctor`, and restore a backup",
    sqlite3.SQLITE_NOTADB: "it has been left as it is; run `bethink doctor`, and restore a backup",
}


def has_checkpoint_race() -> bool:
    """Whether this SQLite can, rarely, lose pages when one process commits while another checkpoints."""
    version = sqlite3.sqlite_version_info
    return not (version >= (3, 51, 3) or (3, 50, 7) <= version < (3, 51) or (3, 44, 6) <= version < (3, 45))


def _primary_code(error: sqlite3.Error) -> int:
    if str(error).startswith(_UNDECODABLE):  # Python notices this damage, and gives it no code.
        return sqlite3.SQLITE_CORRUPT
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


class SqliteTransaction(Transaction):
    def __init__(self, connection: SealingConnection) -> None:
        self.connection = connection

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        self.connection.arm_for(sql)
        return self.connection.execute(sql, parameters).fetchall()

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self.connection.arm_for(sql)
        self.connection.executemany(sql, rows)
        if sql.startswith(seals.BULK_INSERT):
            self.connection.seal_inserted()

    def damaged(self, table: str, column: str, among: Sequence[Any] | None = None) -> set[Any]:
        return self.connection.damaged(table, column, among)

    def broken_tables(self) -> list[str]:
        return list(self.connection.broken_tables())

    def seal_all(self) -> None:
        self.connection.seal_all()


class SqliteDatabase:
    is_shared = False

    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < _OLDEST:
            raise StorageError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and bethink needs 3.35 or later: use a newer Python"
            )
        self.path = path
        self._idle: list[SealingConnection] = []
        self._closed = False
        self._inode: int | None = None
        # Threads queue here, which is quicker and fairer than SQLite's polling.
        self._writing = turns.Lock()
        self._log = f"{path}-wal"
        self._stalled_at: object = None  # the signs of life when a holder of the lock was last given up on

    @property
    def has_file(self) -> bool:
        """To be asked first: opening an emptied file deletes its write-ahead log, which may be all that is left."""
        return self.path.exists() and self.path.stat().st_size > 0

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self._connection() as connection:
            connection.execute("BEGIN")
            yield SqliteTransaction(connection)

    def write(self) -> AbstractContextManager[SqliteTransaction]:
        return self._write("FULL")

    def write_unflushed(self) -> AbstractContextManager[SqliteTransaction]:
        return self._write("NORMAL")

    @contextmanager
    def _write(self, synchronous: str) -> Iterator[SqliteTransaction]:
        with ExitStack() as past_the_locks, self._writing.held(), self._connection() as connection, self._alone():
            connection.execute(f"PRAGMA synchronous = {synchronous}")
            self._locking(connection, "BEGIN IMMEDIATE")
            self._stalled_at = None
            with patience.showing_life(self._touch_log):
                connection.begin_writing()
                yield SqliteTransaction(connection)
                past_the_locks.enter_context(turns.aside())
                connection.commit()

    def tables(self, db: Transaction) -> set[str]:
        return {name for (name,) in db.run("SELECT name FROM sqlite_master WHERE type = 'table'")} - {seals.TABLE}

    def create(self, db: Transaction, statement: str) -> None:
        if isinstance(db, SqliteTransaction):
            db.connection.disarm()
        db.run(statement)

    def vector_source(self, catalog: Catalog, root: Path, model: str) -> VectorSource:
        from bethink.store.search.vector_index import VectorIndex

        return VectorIndex(catalog, root, model)

    def erase_remnants(self) -> None:
        with self._writing.held(), self._connection() as connection, self._alone():
            connection.execute("PRAGMA synchronous = FULL")
            self._locking(connection, "BEGIN IMMEDIATE")  # Signs of life must not be given on a stopped one's behalf.
            connection.rollback()
            with patience.showing_life(self._touch_log):
                self._locking(connection, "VACUUM")  # secure_delete misses the copies that rebalancing a page leaves
                is_busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_busy:
            raise StorageError(f"another process keeps reading {self.path}, so old copies remain: try again")

    def close(self) -> None:
        self._closed = True
        self.rest()

    def rest(self) -> None:
        """Close the connections that are not in use. The next transaction opens one."""
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """SQLite's own lock ends before the checkpoint that a commit sets off. This one lasts through it."""
        if not has_checkpoint_race() or self.path.name == ":memory:":
            yield
            return
        path = self.path.with_name(f".{self.path.name}.lock")
        try:
            lock = self._patiently(lambda milliseconds: file_locks.lock_file(path, milliseconds / 1000))
        except OSError as error:
            advice = "check the workspace's permissions, and free some disk space"
            raise StorageError(f"cannot write to {self.path} ({error.strerror}): {advice}") from error
        try:
            yield
        finally:
            with suppress(OSError):  # Only the file is left, and the next writer takes it over.
                file_locks.unlock_file(path, lock)

    def _locking(self, connection: sqlite3.Connection, statement: str) -> None:
        """Run a statement that takes the write lock."""

        def attempt(milliseconds: int) -> sqlite3.Cursor | None:
            connection.execute(f"PRAGMA busy_timeout = {milliseconds}")
            try:
                return connection.execute(statement)
            except sqlite3.OperationalError as error:
                if _primary_code(error) != sqlite3.SQLITE_BUSY:
                    raise
            if milliseconds:
                time.sleep(0.01)  # SQLite itself does not wait when it switches to write-ahead mode.
            return None

        try:
            self._patiently(attempt)
        finally:
            connection.execute(f"PRAGMA busy_timeout = {_READERS_WAIT_MS}")

    def _patiently(self, attempt: Callable[[int], T | None]) -> T:
        """Take a lock. `attempt` tries for so many milliseconds."""
        if (taken := attempt(0)) is not None:
            return taken
        with turns.aside(then_first=True):
            return self._while_holders_live(attempt)

    def _while_holders_live(self, attempt: Callable[[int], T | None]) -> T:
        started = heard = time.monotonic()
        signs = None
        while (taken := attempt(_TRY_MS)) is None:
            now = time.monotonic()
            if now - started > patience.LONGEST_WAIT_SECONDS:
                raise StorageError(f"cannot write to {self.path}: {patience.BUSY_ADVICE}")
            if signs != (signs := self._signs_of_life()):
                heard = now
            if signs == self._stalled_at or now - heard > patience.SILENT_SECONDS:
                self._stalled_at = signs
                raise StorageError(f"cannot write to {self.path}: {patience.STOPPED_ADVICE}")
        return taken

    def _signs_of_life(self) -> list[tuple[int, int]]:
        """Every commit changes the log, whichever program makes it, and a long write of ours touches it meanwhile."""
        signs = []
        for path in (self.path, self._log):
            with suppress(OSError):
                signs.append(((status := os.stat(path)).st_mtime_ns, status.st_size))
        return signs

    def _touch_log(self) -> None:
        with suppress(OSError):
            os.utime(self._log)

    @contextmanager
    def _connection(self) -> Iterator[SealingConnection]:
        if self._closed:
            raise StorageError("the workspace has been closed: open it again")
        self._require_same_file()
        try:
            connection = self._borrow()
            try:
                yield connection
            finally:
                connection.rollback()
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

    def _borrow(self) -> SealingConnection:
        try:
            return self._idle.pop()
        except IndexError:
            connection = sqlite3.connect(
                self.path, isolation_level=None, check_same_thread=False, factory=SealingConnection
            )
        try:
            self._locking(connection, "PRAGMA journal_mode = WAL")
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
