"""One snapshot's vectors on PostgreSQL. What the search table cannot give is read from the catalog."""

from __future__ import annotations

from typing import cast

import numpy as np
import psycopg

from bethink.store.backends.postgres_graph import Pgvector
from bethink.store.backends.postgres_statements import PostgresTransaction
from bethink.store.database import Transaction
from bethink.store.search.vector_codes import Codes, Floats, Mask, Rows, unpack
from bethink.store.tables import vectors

_EXACT_SCAN_LIMIT = 3000
# Where fewer than this share of the vectors pass the filter, walking the graph would mostly meet the others.
_LEAST_ELIGIBLE_SHARE = 0.05
# How many of the graph's vectors a search keeps in hand, for each that is wanted, and the most that pgvector allows.
_EF_SEARCH_FOR_EACH, _MOST_EF_SEARCH = 4.5, 1000
_BATCH = 4096


class PostgresSet:
    def __init__(
        self, table: str, pgvector: Pgvector | None, model: str, dimensions: int, present: Mask, overlay: Codes | None
    ) -> None:
        """Without `pgvector` there is no table yet. `overlay` has the vectors that the table has not reached."""
        self._table = table
        self._pgvector = pgvector
        self._model = model
        self._overlay = overlay
        self.dimensions = dimensions
        self.present = present

    def nearest(self, db: Transaction, vector: Floats, count: int, eligible: Mask) -> list[tuple[Rows, Floats]]:
        wanted, found = eligible & self.present, []
        if self._overlay:
            found.append(self._overlay.nearest(vector, count, eligible[self._overlay.rows]))
            wanted[self._overlay.rows] = False
        if wanted.any():
            found.append(self._search(db, vector, count, wanted))
        return found

    def fetch(self, db: Transaction, rows: Rows) -> Floats:
        fetched, lacking = np.zeros((len(rows), self.dimensions), np.float32), self.present[rows]
        if self._pgvector and cast(PostgresTransaction, db).search_settings and lacking.any():
            # One look-up for each and one row in all, where the catalog takes two look-ups and a row for each.
            packed = f"string_agg(int8send(id) || {self._pgvector.schema}.halfvec_send(embedding), '')"
            ((data,),) = db.run_in(f"SELECT {packed} FROM {self._table} WHERE id IN (*?)", rows[lacking].tolist())
            held = np.frombuffer(data or b"", [("row", ">i8"), ("head", "V4"), ("vector", ">f2", (self.dimensions,))])
            slots = dict(zip(held["row"].tolist(), range(len(held)), strict=True))
            slot = np.array([slots.get(row, -1) for row in rows.tolist()])
            fetched[slot >= 0] = held["vector"].astype("=f2")[slot[slot >= 0]]
            lacking &= slot < 0
        if stored := dict(vectors.of_rows(db, self._model, rows[lacking].tolist())):
            nothing = bytes(2 * self.dimensions)
            fetched[lacking] = unpack([stored.get(row, nothing) for row in rows[lacking].tolist()])
        return fetched

    def _search(self, db: Transaction, vector: Floats, count: int, wanted: Mask) -> tuple[Rows, Floats]:
        """The filter goes to the server as a bitmap, so it applies within the scan, before the cut."""
        candidates, best = int(np.count_nonzero(wanted)), []
        if self._pgvector and self._hold(
            cast(PostgresTransaction, db), min(_MOST_EF_SEARCH, int(_EF_SEARCH_FOR_EACH * count))
        ):
            select = f"SELECT id, {self._pgvector.distance} AS distance FROM {self._table}"
            text = f"[{','.join(map('{:.7g}'.format, vector.tolist()))}]"
            if candidates > max(_EXACT_SCAN_LIMIT, _LEAST_ELIGIBLE_SHARE * np.count_nonzero(self.present)):
                passes = "CASE WHEN id < ? THEN get_bit(?, id) = 1 ELSE false END"
                bitmap = np.packbits(wanted, bitorder="little").tobytes()
                best = db.run(f"{select} WHERE {passes} ORDER BY 2 LIMIT {count}", (text, len(wanted), bitmap))
            if len(best) < min(count, candidates):
                # OFFSET keeps the graph out of it.
                exact = f"SELECT * FROM ({select} WHERE id IN (*?) OFFSET 0) d ORDER BY 2 LIMIT {count}"
                best = db.run_in(exact, np.flatnonzero(wanted).tolist(), (text,))
        if len(best) < min(count, candidates):  # Another machine is making the table anew.
            return self._scan_catalog(db, vector, count, np.flatnonzero(wanted))
        return np.array([row for row, _ in best], np.int64), -np.array([each for _, each in best], np.float32)

    def _hold(self, db: PostgresTransaction, ef_search: int) -> bool:
        """Keep the table from being dropped until the transaction ends. False if it has been."""
        settings = f"SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = {ef_search}"
        if db.search_settings != settings:
            holding = f"SAVEPOINT holding; LOCK {self._table} IN ACCESS SHARE MODE; RELEASE holding"
            try:
                db.connection.execute(f"{holding}; {settings}", prepare=False)
            except psycopg.errors.UndefinedTable:
                db.connection.execute("ROLLBACK TO holding", prepare=False)
                return False
            db.search_settings = settings
        return True

    def _scan_catalog(self, db: Transaction, vector: Floats, count: int, rows: Rows) -> tuple[Rows, Floats]:
        cosines = np.concatenate(
            [self.fetch(db, rows[at : at + _BATCH]) @ vector for at in range(0, len(rows), _BATCH)]
        )
        best = np.argsort(-cosines, kind="stable")[:count]
        return rows[best], cosines[best]
