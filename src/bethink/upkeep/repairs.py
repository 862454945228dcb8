"""`doctor --repair`: mends what fails its checksum in a catalog whose structure is whole."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Iterator

from bethink.api.types.upkeep import Finding
from bethink.core.errors import BethinkError
from bethink.memory import identity_format, notes_format
from bethink.readers.decoding import decode
from bethink.store import damage, repairing
from bethink.store.backends.sqlite import SqliteDatabase
from bethink.store.tables.memory_files import NAMES, NOTES
from bethink.workspace.folder import Workspace


def repair_catalog(place: Workspace) -> Iterator[Finding]:
    """What it cannot do, the check that follows reports."""
    with (
        contextlib.closing(SqliteDatabase(place.catalog)) as database,
        contextlib.suppress(BethinkError, sqlite3.Error),
    ):
        if not damage.in_catalog(database) or damage.in_structure(place.catalog):
            return
        with database.write() as db:
            done = repairing.repair(db, _texts_in_files(place))
        if done:
            yield Finding("catalog", "mended", "; ".join(f"{what}: {count:,}" for what, count in done.items()))


def _texts_in_files(place: Workspace) -> Iterator[str]:
    for name in NAMES:
        with contextlib.suppress(OSError, BethinkError):
            text = decode((place.root / name).read_bytes(), "bethink").text
            if name == NOTES:
                yield from (block.text for block in notes_format.parse(text)[1])
            else:
                yield from identity_format.parse(name, text)[1]
