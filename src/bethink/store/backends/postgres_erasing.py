"""Leaves no deleted text in PostgreSQL's files, or says why it cannot. `VACUUM FULL` alone fails without a word."""

from __future__ import annotations

import time

from psycopg import sql

from bethink.core.errors import StorageError
from bethink.store.backends.postgres_statements import Connection

_SECONDS_FOR_OLD_SNAPSHOTS = 5.0

# The planner's statistics keep samples of a column. These few hold nobody's words, and plans depend on them.
_SAMPLED = "'kind', 'role', 'type', 'machine', 'model', 'harness', 'public_id', 'hash', 'text_hash', 'vector_key'"
# Through pg_depend, whose index finds a schema's tables among those of thousands of spaces.
_OURS = (
    "c.relkind = 'r' AND c.oid = ANY(ARRAY(SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass "
    "AND refclassid = 'pg_namespace'::regclass AND refobjid = %(schema)s::regnamespace))"
)
_WORDS = (
    "SELECT c.relname::text, a.attname::text, format_type(a.atttypid, a.atttypmod) "
    f"FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid WHERE {_OURS} "
    f"AND a.attnum > 0 AND NOT a.attisdropped AND a.attlen = -1 AND a.attname NOT IN ({_SAMPLED})"
)
_HAS_SAMPLES = (
    "EXISTS (SELECT 1 FROM pg_stats s "
    "WHERE s.schemaname = c.relnamespace::regnamespace::name AND s.tablename = c.relname AND s.attname = a.attname)"
)
# Whatever may still need rows that were deleted before a transaction, and so has them copied into the new files.
_OLDER = (
    "SELECT 'an open transaction of server process ' || pid FROM pg_stat_activity WHERE pid <> pg_backend_pid() "
    "AND (age(backend_xid) >= age(%(now)s::xid) "
    "OR coalesce(datname = current_database(), true) AND age(backend_xmin) >= age(%(now)s::xid)) "
    "UNION ALL SELECT 'the prepared transaction ' || gid FROM pg_prepared_xacts "
    "WHERE age(transaction) >= age(%(now)s::xid) "
    "UNION ALL SELECT 'the replication slot ' || slot_name FROM pg_replication_slots "
    "WHERE age(xmin) >= age(%(now)s::xid)"
)


def stop_sampling(connection: Connection, schema: str) -> None:
    sampled = connection.execute(f"{_WORDS} AND coalesce(a.attstattarget, -1) <> 0", {"schema": schema})
    for table, column, _ in sampled.fetchall():
        _alter(connection, schema, table, column, sql.SQL("SET STATISTICS 0"))


def erase(connection: Connection, schema: str) -> None:
    # VACUUM runs in no transaction, so these are the session's. A pooler would pass them on to other clients.
    if connection.is_direct:
        connection.execute(
            "SET lock_timeout = '120s'; SET maintenance_work_mem = '512MB'; SET max_parallel_maintenance_workers = 0"
        )
    owns_database = _value(
        connection, "SELECT pg_has_role(datdba, 'USAGE') FROM pg_database WHERE datname = current_database()"
    )
    tables = connection.execute(
        f"SELECT c.relname::text, pg_has_role(c.relowner, 'USAGE') FROM pg_class c WHERE {_OURS}", {"schema": schema}
    )
    owned: dict[str, bool] = dict(tables.fetchall())
    if not all(owned.values()):
        raise _unfinished("this role does not own bethink's tables", "run `bethink sync` as the role that does")
    stop_sampling(connection, schema)
    if sampled := connection.execute(f"{_WORDS} AND {_HAS_SAMPLES}", {"schema": schema}).fetchall():
        if not owns_database:
            remedy = "run `bethink sync` once as the role that owns the database"
            raise _unfinished("the server's statistics may hold samples of it", remedy)
        for table, column, its_type in sampled:  # Giving a column its own type again deletes its statistics.
            _alter(connection, schema, table, column, sql.SQL(f"TYPE {its_type}"))
    _outwait_old_snapshots(connection)
    for table in owned:
        connection.execute(sql.SQL("VACUUM (FULL, ANALYZE) {}").format(sql.Identifier(schema, table)))
    if owns_database:
        connection.execute("VACUUM FULL pg_catalog.pg_statistic")


def _outwait_old_snapshots(connection: Connection) -> None:
    now = _value(connection, "SELECT (txid_current() % 4294967296)::text")
    deadline = time.monotonic() + _SECONDS_FOR_OLD_SNAPSHOTS
    while older := connection.execute(_OLDER, {"now": now}).fetchone():
        if time.monotonic() > deadline:
            raise _unfinished(f"{older[0]} still keeps it", "end that, and run `bethink sync`")
        time.sleep(0.05)


def _alter(connection: Connection, schema: str, table: str, column: str, change: sql.SQL) -> None:
    names = sql.Identifier(schema, table), sql.Identifier(column)
    connection.execute(sql.SQL("ALTER TABLE {} ALTER COLUMN {} {}").format(*names, change))


def _value(connection: Connection, query: str) -> object:
    return connection.execute(query).fetchall()[0][0]


def _unfinished(reason: str, remedy: str) -> StorageError:
    return StorageError(f"the text is hidden, but not purged from PostgreSQL's files, since {reason}: {remedy}")
