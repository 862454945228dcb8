"""Checksums of the embedded catalog's rows, since SQLite keeps none. A new table has them without asking.

The table `seals` holds a hash of each row, filed under the row's first column if that is a number. Triggers keep it in
step. They are temporary, so the file stays plain SQLite, and what another program writes there shows as damage.
"""

from __future__ import annotations

import marshal
import re
import sqlite3
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from xxhash import xxh3_64_intdigest

from bethink.store.database import batches, placeholders

TABLE, COLUMNS = "seals", ("name", "place", "seal")
# A text is filed under its own hash. The others are large or short-lived, and hold neither words nor labels.
_UNSEALED = frozenset({TABLE, "texts", "vectors", "word_codes", "embedding_queue", "released_texts"})
# Rows enter this one by the thousand and with rising ids, so one statement seals them. A trigger would slow imports.
_BULK = "passages"
BULK_INSERT = f"INSERT INTO {_BULK} "


def seal_of(*values: Any) -> int:
    """Version 2 of marshal is frozen, and unlike later ones it does not depend on which objects are shared."""
    return xxh3_64_intdigest(marshal.dumps(values, 2)) >> 1


@lru_cache(maxsize=512)
def _words(statement: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", statement))


class Layout(NamedTuple):
    """The SQL that seals one table. `row` names a row of it."""

    table: str
    columns: tuple[str, ...]
    types: tuple[str, ...]
    has_id: bool  # whether its first column alone is the key, and a number

    def values(self, row: str) -> str:
        """Text goes as bytes, since Python would cut it at a NUL. Text that has turned into bytes goes as 0."""
        as_bytes = "CASE WHEN {0} >= x'' THEN 0 ELSE CAST({0} AS BLOB) END"
        pairs = zip(self.columns, self.types, strict=True)
        return ", ".join((as_bytes if kind == "TEXT" else "{0}").format(f'{row}."{name}"') for name, kind in pairs)

    def place(self, row: str) -> str:
        return f'coalesce({row}."{self.columns[0]}", 0)' if self.types[0] == "INTEGER" else "0"

    def entry(self, row: str) -> str:
        return f"'{self.table}', {self.place(row)}, seal({self.values(row)})"

    def finding(self, row: str) -> str:
        return f"FROM seals WHERE (seals.name, seals.place, seals.seal) = ({self.entry(row)})"

    def triggers(self) -> Iterator[tuple[str, str]]:
        """Changing a damaged row does not make it sound: only a row that had its seal gets a new one."""
        if self.table != _BULK:
            yield "INSERT", f"INSERT INTO seals VALUES ({self.entry('new')}) ON CONFLICT DO NOTHING"
        renew = f"UPDATE OR REPLACE seals SET (name, place, seal) = ({self.entry('new')})"
        yield "UPDATE", self.finding("old").replace("FROM seals", renew, 1)
        by_id = f"FROM seals WHERE name = '{self.table}' AND place = {self.place('old')}"
        yield "DELETE", f"DELETE {by_id if self.has_id else self.finding('old')}"


class SealingConnection(sqlite3.Connection):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.create_function("seal", -1, seal_of, deterministic=True)
        self._version: int | None = None  # of the schema that its triggers were made for
        self._armed: set[str] = set()  # the tables that have theirs
        self._is_sealing = False

    @cached_property
    def layouts(self) -> dict[str, Layout]:
        """Of the sealed tables. A catalog of format 1 has none."""
        names = {name for (name,) in self.execute("SELECT name || '' FROM sqlite_master WHERE type = 'table'")}
        layouts = {}
        for name in sorted(filter(str.isidentifier, names - _UNSEALED)) if TABLE in names else ():
            _, columns, types, _, _, ranks = zip(*self.execute(f"PRAGMA table_info({name})"), strict=True)
            layouts[name] = Layout(name, columns, types, types[0] == "INTEGER" and ranks[0] == sum(ranks) == 1)
        return layouts

    def begin_writing(self) -> None:
        (version,) = self.execute("PRAGMA schema_version").fetchone()
        if version != self._version:
            self.disarm()
        self._version, self._is_sealing = version, True

    def arm_for(self, statement: str) -> None:
        """Make the triggers of the tables that a statement names. Making them all would cost each process 9 ms."""
        if self._is_sealing and not statement.startswith("SELECT"):
            for table in _words(statement).intersection(self.layouts) - self._armed:
                self._armed.add(table)
                for event, body in self.layouts[table].triggers():
                    on = f"AFTER {event} ON main.{table}"
                    self.execute(f"CREATE TEMP TRIGGER {event}_{table} {on} BEGIN {body}; END")

    def disarm(self) -> None:
        """Before the schema changes. Nothing is sealed from here to `seal_all`."""
        self._version, self._is_sealing, self._armed = None, False, set()
        self.__dict__.pop("layouts", None)
        for (name,) in self.execute("SELECT name FROM sqlite_temp_master WHERE type = 'trigger'").fetchall():
            self.execute(f"DROP TRIGGER temp.{name}")

    def rollback(self) -> None:
        if self._is_sealing:  # Triggers that were made or dropped since the last commit are undone with the rest.
            self._version = None
        self._is_sealing = False
        super().rollback()

    def commit(self) -> None:
        super().commit()
        self._is_sealing = False

    def seal_all(self) -> None:
        """Take every row to be sound as it stands."""
        self.disarm()
        self.execute("DROP TABLE IF EXISTS seals")
        self.execute(
            "CREATE TABLE seals (name TEXT NOT NULL, place INTEGER NOT NULL, seal INTEGER NOT NULL, "
            "PRIMARY KEY (name, place, seal)) WITHOUT ROWID"
        )
        self.begin_writing()
        for layout in self.layouts.values():
            self.execute(f"INSERT OR IGNORE INTO seals SELECT {layout.entry('t')} FROM {layout.table} t")

    def seal_inserted(self) -> None:
        """After `BULK_INSERT`."""
        if self._is_sealing and (layout := self.layouts.get(_BULK)):
            (last,) = self.execute("SELECT max(place) FROM seals WHERE name = ?", (_BULK,)).fetchone()
            self.execute(f"INSERT INTO seals SELECT {layout.entry('t')} FROM {_BULK} t WHERE id > ?", (last or 0,))

    def damaged(self, table: str, column: str, among: Sequence[Any] | None) -> set[Any]:
        if (layout := self.layouts.get(table)) is None:
            return set()
        if among is None:
            return self._damaged(layout, column, "", ())
        tests = ((f"IN ({placeholders(len(some))})", some) for some in batches(among, 2000))
        return {value for test in tests for value in self._damaged(layout, column, *test)}

    def _damaged(self, layout: Layout, column: str, test: str, values: Sequence[Any]) -> set[Any]:
        rows = f"FROM {layout.table} t WHERE {f't.{column} {test}' if test else 'true'}"
        seals = f"FROM seals s WHERE name = '{layout.table}' {f'AND place {test}' if test else ''}"
        is_their_place = (column, "INTEGER") == (layout.columns[0], layout.types[0])
        # A row whose key was hit is no longer found by it. Its seal is.
        if is_their_place and not layout.has_id:
            made = self.execute(f"SELECT {layout.place('t')}, seal({layout.values('t')}) {rows}", values)
            return {place for place, _ in set(made) ^ set(self.execute(f"SELECT place, seal {seals}", values))}
        queries = [f"SELECT {column} {rows} AND NOT EXISTS (SELECT 1 {layout.finding('t')})"]
        if is_their_place:
            queries += [
                f"SELECT place {seals} AND NOT EXISTS (SELECT 1 FROM {layout.table} t WHERE t.{column} = s.place)"
            ]
        return {value for query in queries for (value,) in self.execute(query, values)}

    def broken_tables(self) -> Iterator[str]:
        """Those with a row that has no seal, or a seal that has no row."""
        for table, layout in self.layouts.items():
            rows, sealed = self.execute(
                f"SELECT count(*), count(s.seal) FROM (SELECT DISTINCT {layout.place('t')} AS place, "
                f"seal({layout.values('t')}) AS seal FROM {table} t) r "
                f"LEFT JOIN seals s ON (s.name, s.place, s.seal) = ('{table}', r.place, r.seal)"
            ).fetchone()
            if not rows == sealed == self.execute("SELECT count(*) FROM seals WHERE name = ?", (table,)).fetchone()[0]:
                yield table
