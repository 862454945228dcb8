"""What restoring and reindexing need from PostgreSQL alone."""

from __future__ import annotations

from bethink.store.backends.postgres_vectors import INDEXER_LOCK
from bethink.store.database import Database, Transaction


def drop_search_tables(database: Database, db: Transaction) -> None:
    """The next catch-up makes them again."""
    db.run(f"SELECT pg_advisory_xact_lock({INDEXER_LOCK})::text")
    for table in sorted(database.tables(db)):
        if table.startswith("nearest_") and table.isidentifier():
            db.run(f"DROP TABLE {table}")
            db.run("DELETE FROM settings WHERE name = ?", (table,))


def set_schema_aside(db: Transaction, suffix: str) -> str:
    name = f"bethink_set_aside_{suffix.lower().replace('-', '_')}"
    db.run(f"ALTER SCHEMA bethink RENAME TO {name}")
    return name


def search_table_agrees(db: Transaction, table: str, wanted: set[int], in_flux: set[int]) -> bool:
    """Whether it holds the wanted rows and no others, leaving aside those that changed since its position."""
    return {row for (row,) in db.run(f"SELECT id FROM {table}")} - in_flux == wanted - in_flux
