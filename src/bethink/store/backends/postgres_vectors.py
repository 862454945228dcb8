"""Vector search in PostgreSQL: a pgvector table with an HNSW index, derived from the catalog and shared by all."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np
import psycopg

from bethink.core.errors import StorageError
from bethink.store import changes
from bethink.store.catalog import set_setting, setting
from bethink.store.changes import Delta
from bethink.store.database import Database, Transaction, batches
from bethink.store.search.vector_codes import Codes, Floats, Mask, Rows, unpack
from bethink.store.search.vector_source import StoredVectors
from bethink.store.tables import passages, vectors

if TYPE_CHECKING:
    from bethink.store.backends.postgres import PostgresDatabase, PostgresTransaction

_MOST_INDEXED_DIMENSIONS = 4000
_EXACT_SCAN_LIMIT = 3000
# Where fewer than this share of the vectors pass the filter, walking the graph would mostly meet the others.
_LEAST_ELIGIBLE_SHARE = 0.05
_SEARCH_SETTINGS = (
    "SELECT set_config('hnsw.ef_search', ?, true), set_config('hnsw.iterative_scan', 'relaxed_order', true), "
    "set_config('enable_seqscan', 'off', true)"
)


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
        with self._database.transaction("BEGIN ISOLATION LEVEL READ COMMITTED") as index:
            if wait:
                index.run("SET LOCAL lock_timeout = 0")
                index.run(f"SELECT pg_advisory_xact_lock({self._database.indexer_lock})::text")
            elif not index.value(f"SELECT pg_try_advisory_xact_lock({self._database.indexer_lock})"):
                return
            with self._database.read() as db:
                position, head = setting(db, self.table), changes.head(db)
                delta = changes.since(db, position) if position and not rebuild else None
                if delta is None:
                    delta = self._difference(db)
                elif position == head:
                    return
                self._apply(index, db, delta)
            set_setting(index, self.table, head)

    def as_of(self, db: Transaction, stored: StoredVectors, lag: Delta, row_limit: int) -> _PostgresSet:
        present = self._present(db, row_limit)
        # Another node may have moved the table on since `stored` was read.
        behind = sorted(lag.added | lag.embedded)
        if behind and self._exists(db):
            held = db.run_in(f"SELECT id FROM {self.table} WHERE id IN (*?)", behind)
            behind = sorted(set(behind) - {row for (row,) in held})
        unreached = vectors.of_rows(db, self.model, behind)
        overlay = None
        if unreached:
            block = unpack([vector for _, vector in unreached])
            overlay = Codes.encode(np.array([row for row, _ in unreached]), block, block.mean(axis=0))
        table = self.table if self._exists(db) else None
        return _PostgresSet(table, self.model, vectors.dimensions(db, self.model), present, overlay)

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
        sql = "SELECT 1 FROM pg_tables WHERE schemaname = ? AND tablename = ?"
        return bool(db.value(sql, (self._database.schema, self.table)))

    def _difference(self, db: Transaction) -> Delta:
        """From the table to the catalog, where the log cannot say."""
        held = {row for (row,) in db.run(f"SELECT id FROM {self.table}")} if self._exists(db) else set()
        wanted = set(vectors.rows_with_vectors(db, self.model))
        return Delta(added=wanted - held, removed=held - wanted)

    def _apply(self, index: PostgresTransaction, db: Transaction, delta: Delta) -> None:
        rows = set(vectors.rows_with_vectors(db, self.model, sorted(delta.added | delta.embedded)))
        dimensions, is_new = vectors.dimensions(db, self.model), not self._exists(db)
        if is_new and not rows:
            return
        if is_new:
            _enable_pgvector(index)
            index.run(f"CREATE TABLE {self.table} (id BIGINT PRIMARY KEY, embedding halfvec({dimensions}) NOT NULL)")
            self._drop_others(index, db)
        index.run_in(f"DELETE FROM {self.table} WHERE id IN (*?)", sorted(delta.removed))
        rows -= {row for (row,) in index.run_in(f"SELECT id FROM {self.table} WHERE id IN (*?)", sorted(rows))}
        self._copy(index, db, sorted(rows))
        if is_new and dimensions <= _MOST_INDEXED_DIMENSIONS:
            index.run("SET LOCAL maintenance_work_mem = '512MB'")
            index.run(f"CREATE INDEX ON {self.table} USING hnsw (embedding halfvec_ip_ops)")

    def _drop_others(self, index: Transaction, db: Transaction) -> None:
        sql = "SELECT tablename::text FROM pg_tables WHERE schemaname = ? AND tablename ~ '^nearest_[0-9a-f]+$'"
        for (table,) in db.run(sql, (self._database.schema,)):
            index.run(f"DROP TABLE {table}")
            index.run("DELETE FROM settings WHERE name = ?", (table,))

    def _copy(self, index: PostgresTransaction, db: Transaction, rows: Sequence[int]) -> None:
        for batch in batches(rows, 4096):
            with index.connection.cursor().copy(f"COPY {self.table} FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types(["int8", "bytea"])
                for row, packed in vectors.of_rows(db, self.model, batch):
                    # halfvec on the wire: the dimensions, two spare bytes, and big-endian float16.
                    values = np.frombuffer(packed, "<f2")
                    copy.write_row((row, struct.pack(">hh", len(values), 0) + values.astype(">f2").tobytes()))


def _enable_pgvector(index: Transaction) -> None:
    try:
        index.run("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
    except (psycopg.OperationalError, psycopg.NotSupportedError, psycopg.errors.InsufficientPrivilege) as error:
        raise StorageError(
            "the database lacks pgvector 0.8: install it, and run CREATE EXTENSION vector there as a superuser"
        ) from error


class _PostgresSet:
    def __init__(self, table: str | None, model: str, dimensions: int, present: Mask, overlay: Codes | None) -> None:
        self._table = table
        self._model = model
        self._overlay = overlay
        self.dimensions = dimensions
        self.present = present

    def nearest(self, db: Transaction, vector: Floats, count: int, eligible: Mask) -> list[tuple[Rows, Floats]]:
        wanted, found = eligible & self.present, []
        if self._overlay:
            found.append(self._overlay.nearest(vector, count, eligible[self._overlay.rows]))
            wanted[self._overlay.rows] = False
        if self._table and wanted.any():
            best = self._search(db, str(vector.tolist()), count, wanted)
            found.append((np.array([row for row, _ in best], np.int64), np.array([c for _, c in best], np.float32)))
        return found

    def fetch(self, db: Transaction, rows: Rows) -> Floats:
        stored = dict(vectors.of_rows(db, self._model, rows.tolist()))
        nothing = bytes(2 * self.dimensions)
        return unpack([stored.get(row, nothing) for row in rows.tolist()]) if stored else self._zeros(len(rows))

    def _zeros(self, count: int) -> Floats:
        return np.zeros((count, self.dimensions), np.float32)

    def _search(self, db: Transaction, vector: str, count: int, wanted: Mask) -> list[tuple[int, float]]:
        """The filter goes to the server as a bitmap, so it applies within the scan, before the cut."""
        select = f"SELECT id, -(embedding <#> ?::halfvec) AS cosine FROM {self._table}"
        candidates = int(np.count_nonzero(wanted))
        if candidates > max(_EXACT_SCAN_LIMIT, _LEAST_ELIGIBLE_SHARE * np.count_nonzero(self.present)):
            db.run(_SEARCH_SETTINGS, (str(min(1000, 4 * count)),))
            passes = "CASE WHEN id < ? THEN get_bit(?, id) = 1 ELSE false END"
            bitmap = np.packbits(wanted, bitorder="little").tobytes()
            found = db.run(
                f"{select} WHERE {passes} ORDER BY embedding <#> ?::halfvec LIMIT ?",
                (vector, len(wanted), bitmap, vector, count),
            )
            db.run("RESET enable_seqscan")
            if len(found) >= min(count, candidates):
                return found
        rows = np.flatnonzero(wanted).tolist()
        return db.run(f"{select} WHERE id = ANY(?) ORDER BY cosine DESC LIMIT ?", (vector, rows, count))


def drop_search_tables(database: Database, db: Transaction) -> None:
    """The next catch-up makes them again."""
    db.run(f"SELECT pg_advisory_xact_lock({cast('PostgresDatabase', database).indexer_lock})::text")
    for table in sorted(database.tables(db)):
        if table.startswith("nearest_") and table.isidentifier():
            db.run(f"DROP TABLE {table}")
            db.run("DELETE FROM settings WHERE name = ?", (table,))


def search_table_agrees(db: Transaction, table: str, wanted: set[int], in_flux: set[int]) -> bool:
    """Whether it holds the wanted rows and no others, leaving aside those that changed since its position."""
    return {row for (row,) in db.run(f"SELECT id FROM {table}")} - in_flux == wanted - in_flux
