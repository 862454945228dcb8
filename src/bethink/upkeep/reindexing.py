"""Builds the indexes anew."""

from __future__ import annotations

from bethink.api.types.upkeep import Reindexed
from bethink.config import Config
from bethink.store import index_checks
from bethink.store.catalog import Catalog
from bethink.store.tables import passages, vectors
from bethink.workspace.folder import Workspace


def reindex(catalog: Catalog, place: Workspace, config: Config, model: str | None) -> Reindexed:
    for index in index_checks.indexes_of(catalog, place.index, config.index.analyzer, model).values():
        index_checks.rebuild(catalog, index)
    with catalog.read() as db:
        return Reindexed(sum(passages.count_by_kind(db).values()), vectors.count_missing(db, model) if model else 0)
