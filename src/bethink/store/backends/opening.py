"""Opens the catalog that a workspace's config names."""

from __future__ import annotations

import contextlib
import zlib
from collections.abc import Iterator

from bethink.core.errors import ConfigError, StorageError
from bethink.store.backends.sqlite import SqliteDatabase
from bethink.store.catalog import BackUp, Catalog
from bethink.store.database import Database
from bethink.workspace.folder import Workspace

RESTORE_ADVICE = (
    "restore a backup with `bethink restore --force ARCHIVE`; "
    "with none, copy notes.md, memory.md and user.md into a new workspace"
)

# Names the store in which this workspace has had a catalog.
_MARKER = ".catalog"


def open_catalog(place: Workspace, store: str, database: Database | None, back_up: BackUp) -> Catalog:
    if database is not None:
        return Catalog(database, machine_name(place, database), back_up)
    database = open_database(place, store)
    try:
        if is_lost(place, store, database):
            getattr(database, "require_space", lambda: None)()
            # An empty one would pass for the owner's memory, and the Markdown files would be written from it.
            raise StorageError(f"the catalog of {place.root} is missing or has been emptied: {RESTORE_ADVICE}")
        catalog = Catalog(database, machine_name(place, database), back_up)
    except BaseException:
        database.close()
        raise
    mark_as_made(place, store)
    return catalog


def open_database(place: Workspace, store: str) -> Database:
    if not store:
        return SqliteDatabase(place.catalog)
    with needing_postgres():
        from bethink.store.backends.postgres import PostgresDatabase
    return PostgresDatabase(store, place.space.schema) if place.space else PostgresDatabase(store)


@contextlib.contextmanager
def needing_postgres() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ConfigError('store names PostgreSQL, which needs the extra: pip install ".[postgres]"') from error


def machine_name(place: Workspace, database: Database) -> str:
    return place.machine() if database.is_shared else ""


def is_lost(place: Workspace, store: str, database: Database) -> bool:
    return was_made(place, store) and is_blank(database)


def is_blank(database: Database) -> bool:
    """Whether there is no catalog. Asking makes none."""
    if isinstance(database, SqliteDatabase) and not database.has_file:
        return True
    with database.read() as db:
        return not database.tables(db)


def was_made(place: Workspace, store: str) -> bool:
    with contextlib.suppress(OSError):
        return (place.root / _MARKER).read_bytes() == _digest(store)
    return False


def mark_as_made(place: Workspace, store: str) -> None:
    if not was_made(place, store):
        with contextlib.suppress(OSError):  # A full disk must not stop reading. The next opening tries again.
            (place.root / _MARKER).write_bytes(_digest(store))


def _digest(store: str) -> bytes:
    """Of what follows the user and the password."""
    return b"%08x\n" % zlib.crc32(store.rpartition("@")[2].partition("?")[0].encode())
