"""pgvector, and the HNSW graph over a search table. Searches are right without the graph, only slower."""

from __future__ import annotations

import re
from typing import NamedTuple

import psycopg

from bethink.core.errors import StorageError
from bethink.store.backends.postgres_statements import PostgresTransaction
from bethink.store.database import Transaction

MOST_INDEXED_DIMENSIONS = 4000

_OLDEST_VERSION = (0, 8)  # Iterative scans came with it.
_INSTALLED = "SELECT extversion, extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'"
_INSTALLER_LOCK = 0x7067766563746F
_GRAPHS = (
    "SELECT indexrelid::regclass::text FROM pg_index JOIN pg_class c ON c.oid = indexrelid "
    "JOIN pg_am a ON a.oid = c.relam WHERE indrelid = to_regclass(?) AND amname = 'hnsw'"
)


class Pgvector(NamedTuple):
    """Its names are written in full, since hosts install it in schemas of their own choice."""

    schema: str  # quoted

    @property
    def halfvec(self) -> str:
        return f"{self.schema}.halfvec"

    @property
    def distance(self) -> str:
        """From a row to a parameter: the cosine, negated."""
        return f"embedding OPERATOR({self.schema}.<#>) ?::{self.halfvec}"


def pgvector(db: Transaction) -> Pgvector:
    if not (found := db.run(_INSTALLED)):
        raise _lacking()
    version, schema = found[0]
    if tuple(map(int, re.findall(r"\d+", version))) < _OLDEST_VERSION:
        raise StorageError(
            f"the database has pgvector {version}, and bethink needs 0.8: "
            "install a newer one, and run ALTER EXTENSION vector UPDATE there"
        )
    return Pgvector(schema)


def install_pgvector(db: Transaction) -> Pgvector:
    if not db.run(_INSTALLED):
        db.run(f"SELECT pg_advisory_xact_lock({_INSTALLER_LOCK})::text")  # Two spaces may be first at once.
        try:
            db.run("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
        except (psycopg.NotSupportedError, psycopg.errors.UndefinedFile, psycopg.ProgrammingError) as error:
            raise _lacking() from error
    return pgvector(db)


def exists(db: Transaction, table: str) -> bool:
    return bool(db.run(_GRAPHS, (table,)))


def build(db: PostgresTransaction, table: str) -> None:
    """Searches go on meanwhile."""
    create = f"CREATE INDEX ON {table} USING hnsw (embedding {pgvector(db).schema}.halfvec_ip_ops)"
    db.connection.execute("SET LOCAL maintenance_work_mem = '512MB'; SET LOCAL statement_timeout = 0")
    try:
        with db.connection.transaction():
            db.connection.execute(create)
    except (psycopg.errors.DiskFull, psycopg.errors.OutOfMemory):
        # Parallel workers need that much shared memory, and a container has little.
        db.connection.execute(f"SET LOCAL max_parallel_maintenance_workers = 0; {create}")


def drop(db: PostgresTransaction, table: str) -> None:
    """Searches wait from now until the transaction ends. So it is given up if one of them is slow to finish."""
    try:
        with db.connection.transaction():
            db.run("SET LOCAL lock_timeout = '1s'")
            for (graph,) in db.run(_GRAPHS, (table,)):
                db.run(f"DROP INDEX {graph}")
    except (psycopg.errors.LockNotAvailable, psycopg.errors.InsufficientPrivilege):
        pass  # The vectors are inserted into it, then.


def _lacking() -> StorageError:
    return StorageError(
        "the database lacks pgvector 0.8: install it, and run CREATE EXTENSION vector there as a superuser"
    )
