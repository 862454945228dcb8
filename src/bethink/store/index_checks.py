"""Checks every byte of the derived indexes, and that they say what the catalog does."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from bethink.api.types.upkeep import Reindexed
from bethink.config import IndexConfig
from bethink.core.errors import FormatVersionError, StorageError
from bethink.store import changes
from bethink.store.catalog import Catalog, setting
from bethink.store.database import Transaction
from bethink.store.search.indexes import Indexes
from bethink.store.search.keyword_index import KeywordIndex
from bethink.store.search.vector_codes import Codes, unpack
from bethink.store.search.vector_index import VectorIndex
from bethink.store.search.vector_source import VectorSource
from bethink.store.tables import passages, vectors

MISSING = "was missing"
_DAMAGED = "was damaged"
_DISAGREES = "disagreed with the catalog"
_BATCH = 4096
_CODE_PARTS = ("scales", "values", "bits")


def problem_of(catalog: Catalog, index: KeywordIndex | VectorSource) -> str | None:
    """Being behind is none: readers lay the rest of the change log over an index. A newer format raises."""
    try:
        if isinstance(index, KeywordIndex):
            return _of_keywords(catalog, index)
        return _of_vector_files(catalog, index) if isinstance(index, VectorIndex) else _of_table(catalog, index)
    except FormatVersionError:
        raise
    except (StorageError, OSError):
        return "could not be read"


def rebuild(catalog: Catalog, index: KeywordIndex | VectorSource) -> None:
    if not isinstance(index, KeywordIndex | VectorIndex):
        from bethink.store.backends.postgres_vectors import drop_search_tables

        with catalog.write() as db:
            drop_search_tables(catalog.database, db)
    index.catch_up(rebuild=True)


def reindex(catalog: Catalog, root: Path, config: IndexConfig, model: str | None) -> Reindexed:
    for _, index in Indexes(catalog, root, config, model).by_name():
        rebuild(catalog, index)
    with catalog.read() as db:
        return Reindexed(sum(passages.count_by_kind(db).values()), vectors.count_missing(db, model) if model else 0)


def _of_keywords(catalog: Catalog, index: KeywordIndex) -> str | None:
    if index.folder() is None:
        return MISSING
    # Opening verifies each segment. A second try tells damage from a generation that was just replaced.
    if (reader := index.latest()) is None and (reader := index.latest()) is None:
        return _DAMAGED
    held = reader.numbers("row")[reader.live()].tolist()
    with catalog.read() as db:
        lag = changes.since(db, reader.metadata.get("position", ""))
        if lag is None or sorted([*(row for row in held if row not in lag.removed), *lag.added]) != passages.all_rows(
            db
        ):
            return _DISAGREES
    return None


def _of_vector_files(catalog: Catalog, index: VectorIndex) -> str | None:
    if (folder := index.folder()) is None:
        return MISSING
    if not (index.is_sound(folder) or index.is_sound(index.folder() or folder)) or (stored := index.latest()) is None:
        return _DAMAGED
    with catalog.read() as db:
        if (lag := changes.since(db, stored.position)) is None:
            return _DISAGREES
        wanted, held = (
            set(vectors.rows_with_vectors(db, index.model)),
            stored.codes.rows.tolist() if stored.codes else [],
        )
        is_complete = len(set(held)) == len(held) and not wanted.difference(held, lag.added, lag.embedded)
        return None if is_complete and (not stored.codes or _are_true(db, index.model, stored.codes)) else _DISAGREES


def _are_true(db: Transaction, model: str, codes: Codes) -> bool:
    """Whether each code is that of its passage's vector. Those of deleted passages are never used."""
    for start in range(0, len(codes.rows), _BATCH):
        rows = codes.rows[start : start + _BATCH].tolist()
        packed = dict(vectors.of_rows(db, model, rows))
        if slots := [slot for slot, row in enumerate(rows, start) if row in packed]:
            true = Codes.encode(codes.rows[slots], unpack([packed[row] for row in rows if row in packed]), codes.centre)
            if not all(np.array_equal(getattr(true, name), getattr(codes, name)[slots]) for name in _CODE_PARTS):
                return False
    return True


def _of_table(catalog: Catalog, index: VectorSource) -> str | None:
    """The server checks the bytes."""
    from bethink.store.backends.postgres_vectors import PostgresVectors, search_table_agrees

    assert isinstance(index, PostgresVectors)
    with catalog.read() as db:
        if (position := setting(db, index.table)) is None:
            return MISSING
        if (lag := changes.since(db, position)) is None:
            return _DISAGREES
        wanted, in_flux = set(vectors.rows_with_vectors(db, index.model)), lag.added | lag.embedded | lag.removed
        if index.table not in catalog.database.tables(db):
            return _DAMAGED if wanted - in_flux else None
        return None if search_table_agrees(db, index.table, wanted, in_flux) else _DISAGREES
