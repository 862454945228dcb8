"""The shared store: a schema in a PostgreSQL database with pgvector. It is `bethink`, unless it is a space's."""

from __future__ import annotations

import hashlib
import re
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.sql import SQL, Identifier, Literal

from bethink.core.errors import ConfigError, NotFoundError, StorageError
from bethink.store.backends import patience, postgres_erasing
from bethink.store.backends.postgres_statements import Connection, PostgresTransaction
from bethink.store.database import Database, Transaction

if TYPE_CHECKING:
    from bethink.store.catalog import Catalog
    from bethink.store.search.vector_source import VectorSource

_OWN_SCHEMA = "bethink"
# Changes are numbered under this lock, so they commit in the order of their numbers. A sequence would not ensure that.
_WRITER_LOCK = 0x62657468696E6B
_BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_BEGIN_WRITE = "BEGIN ISOLATION LEVEL READ COMMITTED"
# A machine that drops off the network must not hold a lock for ever.
_KEEPALIVES = (
    "SET LOCAL tcp_keepalives_idle = 30; SET LOCAL tcp_keepalives_interval = 10; SET LOCAL tcp_keepalives_count = 3"
)
_TAKE_TURN = "SET LOCAL lock_timeout = '2s'; SELECT pg_advisory_xact_lock({lock}); SET LOCAL lock_timeout = '120s'"
# The server shows this only of a role's own connections. Behind another role's, a writer waits the longest time.
_SILENT_WRITER = (
    "SELECT pid FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE locktype = 'advisory' AND granted "
    "AND classid::bigint = %s AND objid::bigint = %s AND datname = current_database() "
    "AND wait_event_type = 'Client' AND clock_timestamp() - state_change > make_interval(secs => %s)"
)
# Through pg_depend, whose index finds a schema's tables among those of thousands of spaces.
_TABLES = (
    "SELECT relname::text FROM pg_depend JOIN pg_class ON oid = objid WHERE relkind = 'r' "
    "AND classid = 'pg_class'::regclass AND refclassid = 'pg_namespace'::regclass AND refobjid = to_regnamespace(?)"
)
# Set in each transaction, since a pooler may give the next one another session.
# Most statements look up a few hundred keys. At a spinning disk's costs, the planner would scan the tables for them.
_SETTINGS = (
    "SET LOCAL search_path = {schema}; SET LOCAL lock_timeout = '120s'; "
    "SET LOCAL jit = off; SET LOCAL random_page_cost = 1.1"
)
_CONNECTION_DEFAULTS = {
    "application_name": "bethink",
    "connect_timeout": "5",
    # A server that has dropped off the network is given up within a minute.
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
}
_UNCONFIRMED = "PostgreSQL did not confirm the write ({}): it may have been made, so look before you repeat it"
# What a machine has left of it may be the last copy, so only `delete` erases that.
_GONE = "this space is gone from its PostgreSQL server: if it was deleted, delete it on this machine too"
_OF_THE_SERVER = (
    psycopg.OperationalError,
    psycopg.NotSupportedError,
    psycopg.errors.InsufficientPrivilege,
    psycopg.errors.ReadOnlySqlTransaction,
    psycopg.errors.IdleInTransactionSessionTimeout,
)
_RESTART_SECONDS = 10.0
_PLAN_SECONDS = 600.0
_MOST_IDLE, _MOST_IDLE_IN_A_SPACE = 8, 1
_TYPES = {"INTEGER": "BIGINT", "REAL": "DOUBLE PRECISION", "BLOB": "BYTEA"}


class PostgresDatabase:
    is_shared = True

    def __init__(self, url: str, schema: str = _OWN_SCHEMA) -> None:
        """`schema` goes into SQL as it is, so it is never made of anyone's words."""
        self.schema = schema
        # Each space has its own, so that none waits for another's writes.
        self._writer_lock = _WRITER_LOCK if schema == _OWN_SCHEMA else _lock_of(schema)
        self.indexer_lock = self._writer_lock + 1  # apart from the writer's, since inserting into the graph is slow
        try:
            self._settings: dict[str, Any] = _CONNECTION_DEFAULTS | conninfo_to_dict(url)
        except psycopg.Error:
            # Its own message may quote the password.
            raise ConfigError("store is not a valid PostgreSQL URL: write postgresql://USER@HOST/DATABASE") from None
        self._settings["client_encoding"] = "UTF8"
        if "," in f"{self._settings.get('host')}{self._settings.get('hostaddr')}":
            # A standby may lag, and would serve text under labels that have risen since.
            self._settings.setdefault("target_session_attrs", "read-write")
        self._idle: list[Connection] = []
        self._closed = False
        self._has_answered = False

    @contextmanager
    def read(self) -> Iterator[PostgresTransaction]:
        with self._transaction(f"{_BEGIN_READ}; {_SETTINGS.format(schema=self.schema)}", Connection.commit) as db:
            _keep_plans(db.connection)
            yield db

    @contextmanager
    def write(self) -> Iterator[PostgresTransaction]:
        with self.write_beside(_TAKE_TURN.format(lock=self._writer_lock)) as db, patience.showing_life(db.show_life):
            yield db

    def write_beside(self, first: str = "") -> AbstractContextManager[PostgresTransaction]:
        """A transaction without the writer's lock, for what is derived. `first` runs as it begins."""
        begin = f"{_BEGIN_WRITE}; {_SETTINGS.format(schema=self.schema)}; {_KEEPALIVES}; {first}"
        return self._transaction(begin, _commit)

    def tables(self, db: Transaction) -> set[str]:
        return {name for (name,) in db.run(_TABLES, (self.schema,))}

    def create(self, db: Transaction, statement: str) -> None:
        if db.value("SELECT count(*) FROM pg_namespace WHERE nspname = ?", (self.schema,)) == 0:
            if self.schema != _OWN_SCHEMA:  # Making it here would bring a deleted space back.
                raise NotFoundError(_GONE)
            db.run("CREATE SCHEMA bethink")
        db.run(re.sub(rf"\b({'|'.join(_TYPES)})\b", lambda match: _TYPES[match[0]], statement))
        if isinstance(db, PostgresTransaction) and "TABLE" in statement:
            postgres_erasing.stop_sampling(db.connection, self.schema)

    def vector_source(self, catalog: Catalog, root: Path, model: str) -> VectorSource:
        from bethink.store.backends.postgres_vectors import PostgresVectors

        return PostgresVectors(self, model)

    def erase_remnants(self) -> None:
        """Rewrites the tables. The server's write-ahead log, replicas and backups are beyond reach."""
        with self._reported(), self._connect() as connection:
            postgres_erasing.erase(connection, self.schema)

    def close(self) -> None:
        self._closed = True
        self.rest()

    def rest(self) -> None:
        """Close the connections that are not in use. The next transaction opens one."""
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    @contextmanager
    def _transaction(self, begin: str, end: Callable[[Connection], None]) -> Iterator[PostgresTransaction]:
        if self._closed:
            raise StorageError("the workspace has been closed: open it again")
        with self._reported():
            connection = self._begin(begin)
            try:
                yield PostgresTransaction(connection)
                end(connection)
            finally:
                self._give_back(connection)

    def _begin(self, begin: str) -> Connection:
        """Connections that a restart has cut are found here, before any work is done on them."""
        while True:
            try:
                connection, is_new = self._idle.pop(), False
            except IndexError:
                connection, is_new = self._connect(), True
            try:
                _begin_in_turn(connection, begin, self._writer_lock)
                return connection
            except BaseException as error:
                was_cut = connection.broken and isinstance(error, psycopg.OperationalError)
                connection.close()
                if is_new or not was_cut:
                    raise

    def _give_back(self, connection: Connection) -> None:
        try:
            connection.rollback()
            connection.prepare_threshold = None
        except psycopg.Error:
            connection.close()
        if self._closed or len(self._idle) >= (_MOST_IDLE if self.schema == _OWN_SCHEMA else _MOST_IDLE_IN_A_SPACE):
            connection.close()
        if not connection.closed:
            self._idle.append(connection)

    def _connect(self) -> Connection:
        """A server that has answered before is given time to restart. A wrong address fails at once."""
        deadline = time.monotonic() + (_RESTART_SECONDS if self._has_answered else 0)
        while True:
            try:
                connection = Connection.connect(autocommit=True, prepare_threshold=None, **self._settings)
                # A pooler makes up the process number that it tells its clients.
                own = connection.execute("SELECT pg_backend_pid()").fetchone()
                connection.is_direct, connection.planned_at = own == (connection.info.backend_pid,), time.monotonic()
                break
            except psycopg.OperationalError:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(0.2)
        self._has_answered = True
        return connection

    def require_space(self) -> None:
        """Tells a space that another machine has deleted from a damaged catalog."""
        if self.schema != _OWN_SCHEMA:
            with self.read() as db:
                if db.value("SELECT to_regnamespace(?) IS NULL", (self.schema,)):
                    raise NotFoundError(_GONE)

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except psycopg.errors.UndefinedTable:
            self.require_space()
            raise
        except _OF_THE_SERVER as error:
            reason = _first_line(error)
            where = f"{self._settings.get('dbname', '')} at {self._settings.get('host', 'localhost')}"
            raise StorageError(f"cannot use the PostgreSQL database {where} ({reason}): check the server") from error


def _keep_plans(connection: Connection) -> None:
    """Planning takes longer than most reads do. But a plan made while a table was small goes on scanning it whole.

    So writers, which grow the tables, keep none. Readers' last until the server next analyses a table, or they are old.
    """
    if connection.is_direct:
        if time.monotonic() - connection.planned_at > _PLAN_SECONDS:
            connection.execute("DISCARD PLANS")
            connection.planned_at = time.monotonic()
        connection.prepare_threshold = 2


def _commit(connection: Connection) -> None:
    """It is never tried again: one that got no answer may have been made."""
    warnings: list[str] = []

    def listen(notice: psycopg.errors.Diagnostic) -> None:
        # A wait for the synchronous standby that is cancelled ends as a success, with only a warning.
        if notice.source_function == "SyncRepWaitForLSN" and notice.severity_nonlocalized == "WARNING":
            warnings.append(notice.message_primary or "")

    connection.add_notice_handler(listen)
    try:
        connection.commit()
    except psycopg.OperationalError as error:
        if connection.broken:
            raise StorageError(_UNCONFIRMED.format(_first_line(error))) from error
        raise
    finally:
        connection.remove_notice_handler(listen)
    if warnings:
        raise StorageError(_UNCONFIRMED.format(warnings[0]))


def _first_line(error: Exception) -> str:
    return " ".join(str(error).partition("\n")[0].split())


def _lock_of(schema: str) -> int:
    return int.from_bytes(hashlib.sha256(schema.encode()).digest()[:8]) >> 2


def _begin_in_turn(connection: Connection, begin: str, lock: int) -> None:
    deadline = time.monotonic() + patience.LONGEST_WAIT_SECONDS
    while True:
        try:
            connection.execute(begin)
            return
        except psycopg.errors.LockNotAvailable as error:
            connection.rollback()
            if silent := connection.execute(_SILENT_WRITER, [*divmod(lock, 2**32), patience.SILENT_SECONDS]).fetchone():
                advice = f"{patience.STOPPED_ADVICE} (it is connected to server process {silent[0]})"
            elif time.monotonic() > deadline:
                advice = patience.BUSY_ADVICE
            else:
                continue
            raise StorageError(f"cannot write to the PostgreSQL database: {advice}") from error


def set_schema_aside(database: Database, db: Transaction, suffix: str) -> str:
    """A space is left an empty schema, since it exists only as long as it has one."""
    assert isinstance(database, PostgresDatabase) and isinstance(db, PostgresTransaction)
    schema, suffix = database.schema, suffix.lower().replace("-", "_")
    name = f"{schema}_set_aside_{suffix}" if schema == _OWN_SCHEMA else f"{schema}_{suffix}"[:63]
    space = db.value("SELECT obj_description(to_regnamespace(?), 'pg_namespace')", (schema,))
    db.run(f"ALTER SCHEMA {schema} RENAME TO {name}")
    if schema != _OWN_SCHEMA:
        make_schema(db, schema, space)
    return name


def make_schema(db: PostgresTransaction, schema: str, comment: str) -> None:
    statement = SQL("CREATE SCHEMA {0}; COMMENT ON SCHEMA {0} IS {1}")
    db.connection.execute(statement.format(Identifier(schema), Literal(comment)))
