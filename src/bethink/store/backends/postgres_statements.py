"""Runs the catalog's statements on PostgreSQL, in few round trips."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import psycopg

from bethink.store.database import Row, Transaction, batches

_PLAIN_INSERT = re.compile(r"(INSERT INTO [^?]+ VALUES )(\([?, ]+\))( ON CONFLICT DO NOTHING|)")
_PARAMETERS_PER_INSERT = 4000
_MOST_LOOKED_UP = 5000
# The subquery hides the keys from the planner, which would weigh each one and then scan whole tables.
_HIDDEN_ARRAY = "(SELECT ?::bigint[])::bigint[]"


class Connection(psycopg.Connection[Row]):
    is_direct = False  # whether its session on the server is its own, and not lent by a pooler
    planned_at = 0.0  # when its kept plans were last discarded


class PostgresTransaction(Transaction):
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.search_settings = ""  # of a vector search, which also holds its table until the transaction ends
        self._cursor = psycopg.RawCursor(connection)

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        cursor = self._cursor.execute(_numbered(sql), parameters, binary=True)
        return [] if cursor.rownumber is None else cursor.fetchall()

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        if not (rows := list(rows)):
            return
        if not (insert := _PLAIN_INSERT.fullmatch(sql)):
            self._cursor.executemany(_numbered(sql), rows)
            return
        start, one_row, end = insert.groups()
        for batch in batches(rows, _PARAMETERS_PER_INSERT // len(rows[0])):
            self.run(start + ", ".join([one_row] * len(batch)) + end, [value for row in batch for value in row])

    def run_in(self, sql: str, values: Sequence[Any], before: Sequence[Any] = ()) -> list[Row]:
        """One array in place of a parameter for each value."""
        if not values:
            return []
        if not all(type(value) is int for value in values):
            return self.run(sql.replace("IN (*?)", "= ANY(?)"), [*before, list(values)])
        array = _HIDDEN_ARRAY if len(values) <= _MOST_LOOKED_UP else "?::bigint[]"
        return self.run(sql.replace("IN (*?)", f"= ANY({array})"), [*before, _array_of(values)])

    def table_of(self, rows: Sequence[Sequence[int]]) -> tuple[str, list[Any]]:
        columns = [_array_of(column) for column in zip(*rows, strict=True)]
        names = ", ".join(f"column{number}" for number in range(1, len(columns) + 1))
        return f"unnest({', '.join([_HIDDEN_ARRAY] * len(columns))}) given({names})", columns

    def show_life(self) -> None:
        with suppress(psycopg.Error):  # The work itself meets the same failure.
            self.connection.execute("SELECT 1", prepare=False)


def _array_of(numbers: Iterable[int]) -> str:
    return f"{{{','.join(map(str, numbers))}}}"


@lru_cache(maxsize=512)
def _numbered(sql: str) -> str:
    numbers = itertools.count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql)
