"""Opens the catalog that a workspace's config names."""

from __future__ import annotations

from bethink.errors import ConfigError
from bethink.store.catalog import Catalog
from bethink.store.database import Database
from bethink.store.sqlite import SqliteDatabase
from bethink.workspace import Workspace


def open_catalog(place: Workspace, store: str, database: Database | None = None) -> Catalog:
    database = database or open_database(place, store)
    return Catalog(database, place.machine() if database.is_shared else "")


def open_database(place: Workspace, store: str) -> Database:
    if not store:
        return SqliteDatabase(place.catalog)
    try:
        from bethink.store.postgres import PostgresDatabase
    except ImportError as error:
        raise ConfigError('store names PostgreSQL, which needs the extra: pip install ".[postgres]"') from error
    return PostgresDatabase(store)
