"""The search table: a pgvector copy of a model's vectors, derived from the catalog and shared by all machines."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, cast

import numpy as np

from bethink.store import changes
from bethink.store.backends import postgres_graph
from bethink.store.backends.postgres_nearest import PostgresSet
from bethink.store.backends.postgres_statements import PostgresTransaction
from bethink.store.catalog import set_setting, setting
from bethink.store.changes import Delta
from bethink.store.database import Database, Transaction, batches
from bethink.store.search.vector_codes import Codes, Mask, unpack
from bethink.store.search.vector_source import StoredVectors
from bethink.store.tables import passages, vectors

if TYPE_CHECKING:
    from bethink.store.backends.postgres import PostgresDatabase

# Building a graph is about eight times as quick for each vector as inserting into one.
_BUILDING_GAIN = 8
_LEAST_BULK = 2000  # Fewer vectors than this are inserted in seconds.
# When a bulk load last went on, by the server's clock. After so many seconds it is taken to have ended.
_LOADED_AT, _LOADING_SECONDS = "nearest_loaded_at", 60
_NOW = "SELECT extract(epoch FROM clock_timestamp())::float8"


class PostgresVectors:
    def __init__(self, database: PostgresDatabase, model: str) -> None:
        self._database = database
        self.model = model
        self.table = f"nearest_{passages.content_hash(model.encode())[:4].hex()}"
        self._known: tuple[str, Mask] | None = None

    def latest(self) -> StoredVectors | None:
        with self._database.read() as db:
            position = setting(db, self.table)
        return StoredVectors(position) if position else None

    def catch_up(self, *, wait: bool = True, rebuild: bool = False) -> None:
        """Many vectors are loaded without the graph, which is built afterwards. Each step commits by itself.

        Without `wait` it is a search that asks, and all slow work on the graph is left to a writer.
        """
        with self._indexing(wait) as index:
            if index is None:
                return
            if outgrown := not self._load(index, rebuild, unless_outgrown=True):
                if not wait:
                    return
                postgres_graph.drop(index, self.table)
            elif not self._needs_graph(index, wait):
                return
        if outgrown:
            with self._indexing(wait) as index:
                assert index
                self._load(index, rebuild, unless_outgrown=False)
        with self._indexing(wait) as index:
            if index and self._needs_graph(index, wait):
                postgres_graph.build(index, self.table)

    def as_of(self, db: Transaction, stored: StoredVectors, lag: Delta, row_limit: int) -> PostgresSet:
        present, overlay = self._present(db, row_limit), None
        # Another machine may have moved the table on since `stored` was read.
        position = setting(db, self.table)
        if position and position != stored.position:
            lag = changes.since(db, position) or lag
        if unreached := vectors.of_rows(db, self.model, sorted(lag.added | lag.embedded)):
            block = unpack([vector for _, vector in unreached])
            overlay = Codes.encode(np.array([row for row, _ in unreached]), block, block.mean(axis=0))
        pgvector = postgres_graph.pgvector(db) if self._exists(db) else None
        return PostgresSet(self.table, pgvector, self.model, vectors.dimensions(db, self.model), present, overlay)

    @contextmanager
    def _indexing(self, wait: bool) -> Iterator[PostgresTransaction | None]:
        """None if another machine is at it, and there is no waiting."""
        waiting = f"SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock({self._database.indexer_lock})"
        with self._database.write_beside(waiting if wait else "") as index:
            is_ours = wait or index.value(f"SELECT pg_try_advisory_xact_lock({self._database.indexer_lock})")
            yield index if is_ours else None

    def _load(self, index: PostgresTransaction, rebuild: bool, *, unless_outgrown: bool) -> bool:
        """False, with nothing done, if inserting into the graph would take longer than building it again."""
        with self._database.read() as db:
            position, head = setting(db, self.table), changes.head(db)
            delta = changes.since(db, position) if position and not rebuild else None
            if delta is not None and position == head:
                return True
            delta = delta or self._difference(index, db)
            rows = set(vectors.rows_with_vectors(db, self.model, sorted(delta.added | delta.embedded)))
            if rows and not self._exists(index):
                self._create(index, vectors.dimensions(db, self.model))
            if rows or self._exists(index):
                rows -= {row for (row,) in index.run_in(f"SELECT id FROM {self.table} WHERE id IN (*?)", sorted(rows))}
                if len(rows) >= _LEAST_BULK:
                    if unless_outgrown and self._would_outgrow(index, len(rows) + vectors.queue_length(db)):
                        return False
                    set_setting(index, _LOADED_AT, str(index.value(_NOW)))
                index.run_in(f"DELETE FROM {self.table} WHERE id IN (*?)", sorted(delta.removed))
                self._copy(index, db, sorted(rows))
        set_setting(index, self.table, head)
        return True

    def _would_outgrow(self, index: Transaction, coming: int) -> bool:
        return postgres_graph.exists(index, self.table) and self._holds_fewer(index, (_BUILDING_GAIN - 1) * coming)

    def _needs_graph(self, index: Transaction, may_be_slow: bool) -> bool:
        if postgres_graph.exists(index, self.table) or not self._exists(index):
            return False
        if vectors.dimensions(index, self.model) > postgres_graph.MOST_INDEXED_DIMENSIONS:
            return False
        if not index.value(
            "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = to_regclass(?)", (self.table,)
        ):
            return False
        if (
            vectors.queue_length(index)
            and index.value(_NOW) - float(setting(index, _LOADED_AT) or 0) < _LOADING_SECONDS
        ):
            return False
        return may_be_slow or self._holds_fewer(index, _LEAST_BULK)

    def _holds_fewer(self, index: Transaction, count: int) -> bool:
        return not index.run(f"SELECT 1 FROM {self.table} OFFSET {count} LIMIT 1")

    def _present(self, db: Transaction, row_limit: int) -> Mask:
        present = np.zeros(row_limit, np.bool_)
        delta = changes.since(db, self._known[0]) if self._known else None
        if self._known is None or delta is None:
            present[vectors.rows_with_vectors(db, self.model)] = True
        else:
            present[: len(self._known[1])] = self._known[1]
            present[vectors.rows_with_vectors(db, self.model, sorted(delta.added | delta.embedded))] = True
        self._known = changes.head(db), present
        return present

    def _exists(self, db: Transaction) -> bool:
        return bool(db.value("SELECT to_regclass(?) IS NOT NULL", (self.table,)))

    def _difference(self, index: Transaction, db: Transaction) -> Delta:
        """From the table to the catalog, where the log cannot say."""
        held = {row for (row,) in index.run(f"SELECT id FROM {self.table}")} if self._exists(index) else set()
        wanted = set(vectors.rows_with_vectors(db, self.model))
        return Delta(added=wanted - held, removed=held - wanted)

    def _create(self, index: Transaction, dimensions: int) -> None:
        halfvec = postgres_graph.install_pgvector(index).halfvec
        _drop_tables(self._database, index)  # those of other models
        index.run(f"CREATE TABLE {self.table} (id BIGINT PRIMARY KEY, embedding {halfvec}({dimensions}) NOT NULL)")

    def _copy(self, index: PostgresTransaction, db: Transaction, rows: Sequence[int]) -> None:
        for batch in batches(rows, 4096):
            with index.connection.cursor().copy(f"COPY {self.table} FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types(["int8", "bytea"])
                for row, packed in vectors.of_rows(db, self.model, batch):
                    # halfvec on the wire: the dimensions, two spare bytes, and big-endian float16.
                    values = np.frombuffer(packed, "<f2")
                    copy.write_row((row, struct.pack(">hh", len(values), 0) + values.astype(">f2").tobytes()))


def drop_search_tables(database: Database, db: Transaction) -> None:
    """The next catch-up makes them again."""
    db.run(f"SELECT pg_advisory_xact_lock({cast('PostgresDatabase', database).indexer_lock})::text")
    _drop_tables(database, db)


def _drop_tables(database: Database, db: Transaction) -> None:
    for table in sorted(database.tables(db)):
        if table.startswith("nearest_") and table.isidentifier():
            db.run(f"DROP TABLE {table}")
            db.run("DELETE FROM settings WHERE name = ?", (table,))


def search_table_agrees(db: Transaction, table: str, wanted: set[int], in_flux: set[int]) -> bool:
    """Whether it holds the wanted rows and no others, leaving aside those that changed since its position."""
    return {row for (row,) in db.run(f"SELECT id FROM {table}")} - in_flux == wanted - in_flux
