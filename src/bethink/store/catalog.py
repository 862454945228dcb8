"""The catalog: a database with bethink's schema, its settings and its counters."""

from __future__ import annotations

import re
from pathlib import Path

from bethink.errors import FormatVersionError
from bethink.store.database import Database, Transaction

FORMAT_VERSION = 1


class Catalog:
    """Opens transactions. The modules beside this one hold the statements, as functions of a transaction."""

    def __init__(self, database: Database, machine: str = "") -> None:
        self.database = database
        self.machine = machine  # whose files these are; empty where only one machine uses the store
        self.read = database.read
        self.write = database.write
        self.close = database.close
        try:
            self._prepare()
        except BaseException:
            database.close()
            raise

    def _prepare(self) -> None:
        with self.read() as db:
            version = setting(db, "format") if self.database.has_schema(db) else None
        if version is None:
            version = self._create()
        if version != str(FORMAT_VERSION):
            raise FormatVersionError(
                f"the catalog has format {version}, but this release reads format {FORMAT_VERSION}: upgrade bethink"
            )

    def _create(self) -> str | None:
        script = re.sub(r"--.*", "", Path(__file__).with_name("schema.sql").read_text(encoding="utf-8"))
        with self.write() as db:
            if not self.database.has_schema(db):
                for statement in filter(str.strip, script.split(";")):
                    self.database.create(db, statement)
                set_setting(db, "format", str(FORMAT_VERSION))
            return setting(db, "format")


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
