"""The catalog: a database with bethink's schema, its settings and its counters."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from bethink.core import turns
from bethink.core.errors import FormatVersionError, StorageError
from bethink.store import migrations
from bethink.store.database import Database, Transaction

# Saves what a transaction sees, which is the catalog of a machine just before it is migrated.
BackUp = Callable[[Transaction, str], None]


class Catalog:
    """Opens transactions. The modules beside this one hold the statements, as functions of a transaction."""

    def __init__(self, database: Database, machine: str = "", back_up: BackUp | None = None) -> None:
        """An empty database is given the schema. One of an older format is migrated, but only after `back_up`."""
        self.database = database
        self.machine = machine  # whose files these are; empty where only one machine uses the store
        self.read = database.read
        self.write = database.write
        # For a record that is made again if it is missing: never a label, nor a change to passages. It outlives a crash
        # of the process, but not a power cut before the next `write`.
        self.write_unflushed: Callable[[], AbstractContextManager[Transaction]] = getattr(
            database, "write_unflushed", database.write
        )
        self.close = database.close
        try:
            self._prepare(back_up)
        except BaseException:
            database.close()
            raise

    def turn(self, *, urgent: bool = False) -> AbstractContextManager[None]:
        """This thread's turn at the processor. A server's clients mostly wait for it, and are quicker side by side."""
        return nullcontext() if self.database.is_shared else turns.taken(urgent=urgent)

    def _prepare(self, back_up: BackUp | None) -> None:
        current = migrations.current_format()
        with self.read() as db:
            if stored_format(self.database, db) == current:
                return
        with self.write() as db:
            found = stored_format(self.database, db)  # Another process may have been first.
            if found is None:
                create_schema(self.database, db, current)
            elif found < current:
                if back_up is None:
                    raise FormatVersionError(f"the catalog has format {found}: open it with Engine.open to migrate it")
                back_up(db, self.machine)
                migrate(self.database, db, found, current)


def stored_format(database: Database, db: Transaction) -> int | None:
    """None for an empty database. A format that is newer than this release is refused."""
    if (found := named_format(database, db)) is not None:
        return known_format(found, "the catalog")
    if database.tables(db):
        raise StorageError("the catalog names no format, so it is damaged or not bethink's: run `bethink doctor`")
    return None


def named_format(database: Database, db: Transaction) -> int | None:
    named = str(setting(db, "format")) if "settings" in database.tables(db) else ""
    return int(named) if re.fullmatch("[1-9][0-9]{0,8}", named) else None


def known_format(found: int, holder: str) -> int:
    if found > (current := migrations.current_format()):
        raise FormatVersionError(
            f"{holder} has format {found}, but this release reads format {current}: upgrade bethink"
        )
    return found


def create_schema(database: Database, db: Transaction, version: int) -> None:
    script = re.sub(r"--.*", "", Path(__file__).with_name("schema.sql").read_text(encoding="utf-8"))
    for statement in filter(str.strip, script.split(";")):
        database.create(db, statement)
    migrate(database, db, 1, version)


def migrate(database: Database, db: Transaction, old: int, new: int) -> None:
    for version in range(old + 1, new + 1):
        migrations.STEPS[version](database, db)
    set_setting(db, "format", str(new))
    if old < new:
        db.seal_all()


def setting(db: Transaction, name: str) -> str | None:
    value: str | None = db.value("SELECT value FROM settings WHERE name = ?", (name,))
    return value


def set_setting(db: Transaction, name: str, value: str) -> None:
    db.run("INSERT INTO settings VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value", (name, value))


def last_id(db: Transaction, counter: str) -> int:
    return int(db.value("SELECT value FROM counters WHERE name = ?", (counter,)) or 0)


def count_up(db: Transaction, counter: str, count: int) -> None:
    db.run(
        "INSERT INTO counters VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = counters.value + excluded.value",
        (counter, count),
    )


def new_ids(db: Transaction, counter: str, count: int = 1) -> range:
    count_up(db, counter, count)
    last = last_id(db, counter)
    return range(last - count + 1, last + 1)
