"""What the catalog needs from a SQL database."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:
    from bethink.store.catalog import Catalog
    from bethink.store.search.vector_source import VectorSource

Row = tuple[Any, ...]
T = TypeVar("T")

_VALUES_PER_STATEMENT = 2000
_ROWS_IN_A_STEP = 16


def batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    for start in range(0, len(items), size):
        yield items[start : start + size]


def placeholders(count: int) -> str:
    return ", ".join("?" * count)


class Transaction(ABC):
    """Statements mark parameters with `?` and keep to the SQL that SQLite and PostgreSQL share."""

    is_salvaging = False  # whether damaged passages are read all the same, and marked

    @abstractmethod
    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]: ...

    @abstractmethod
    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.run(sql, parameters)
        return rows[0][0] if rows else None

    def run_in(self, sql: str, values: Sequence[Any], before: Sequence[Any] = ()) -> list[Row]:
        """Run a statement whose last parameters are `IN (*?)`, over any number of values."""
        rows: list[Row] = []
        for batch in batches(values, _VALUES_PER_STATEMENT):
            rows += self.run(sql.replace("*?", placeholders(len(batch))), [*before, *batch])
        return rows

    def table_of(self, rows: Sequence[Sequence[int]]) -> tuple[str, list[Any]]:
        """SQL for a table `given` of whole numbers, with `column1` and so on, and its parameters. It may add zeros."""
        # With fewer different statements, fewer have to be prepared.
        padded = [*rows, *[[0] * len(rows[0])] * (-len(rows) % _ROWS_IN_A_STEP)]
        values = ", ".join([f"({placeholders(len(rows[0]))})"] * len(padded))
        return f"(VALUES {values}) given", list(chain.from_iterable(padded))

    def damaged(self, table: str, column: str, among: Sequence[Any] | None = None) -> set[Any]:
        """A column's values in the rows that fail their checksums. A server keeps checksums of its own."""
        return set()

    def broken_tables(self) -> list[str]:
        """Those in which a row is not as it was written, or is missing."""
        return []

    def seal_all(self) -> None:  # noqa: B027
        """Make the checksums anew, after the schema has changed."""


class Database(Protocol):
    """A store. It is safe to share between threads, and reports its failures as StorageError."""

    is_shared: bool  # whether other machines may use it too

    def read(self) -> AbstractContextManager[Transaction]:
        """One unchanging snapshot. It never waits for a writer."""

    def write(self) -> AbstractContextManager[Transaction]:
        """The only writer, across processes, until it ends. It is durable on exit, or undone by an exception."""

    def tables(self, db: Transaction) -> set[str]: ...

    def create(self, db: Transaction, statement: str) -> None:
        """Run one statement of the schema."""

    def vector_source(self, catalog: Catalog, root: Path, model: str) -> VectorSource:
        """What searches a model's vectors. It may keep files under `root`."""

    def erase_remnants(self) -> None:
        """Leave no byte of deleted rows on disk. It is called outside any transaction."""

    def close(self) -> None: ...
