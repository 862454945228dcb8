"""The schemas of spaces in one PostgreSQL database. A schema's comment holds its space's name."""

from __future__ import annotations

import os
from contextlib import closing

from psycopg import sql

from bethink.store.backends.postgres import PostgresDatabase, make_schema
from bethink.store.database import Transaction
from bethink.workspace.space_records import SpaceRecord, digest_of, server_of

_SPACES = "SELECT obj_description(oid, 'pg_namespace'), right(nspname::text, 8) FROM pg_namespace WHERE nspname ~ ?"


def records(url: str, name: str | None = None) -> list[SpaceRecord]:
    """All that the database holds, or the one of this name."""
    with closing(PostgresDatabase(url)) as database, database.read() as db:
        return _records(db, url, name)


def create(url: str, name: str) -> SpaceRecord:
    """Machines that make one space at the same moment all get the first one's."""
    with closing(PostgresDatabase(url, f"bethink_{digest_of(name)}")) as database, database.write() as db:
        if found := _records(db, url, name):
            return found[0]
        record = SpaceRecord(name, os.urandom(4).hex(), server_of(url))
        make_schema(db, record.schema, name)
        return record


def drop(url: str, record: SpaceRecord) -> None:
    """With the schemas that a forced restore has set aside."""
    with closing(PostgresDatabase(url, record.schema)) as database, database.write() as db:
        db.run(f"SELECT pg_advisory_xact_lock({database.indexer_lock})::text")
        for (schema,) in db.run("SELECT nspname::text FROM pg_namespace WHERE nspname ~ ?", (f"^{record.schema}",)):
            db.connection.execute(sql.SQL("DROP SCHEMA {} CASCADE").format(sql.Identifier(schema)))


def _records(db: Transaction, url: str, name: str | None) -> list[SpaceRecord]:
    pattern = f"^bethink_{'[0-9a-f]{24}' if name is None else digest_of(name)}_[0-9a-f]{{8}}$"
    rows = db.run(_SPACES, (pattern,))
    return [SpaceRecord(name or comment, its_id, server_of(url)) for comment, its_id in rows if name or comment]
