"""A summary of what a workspace holds."""

from __future__ import annotations

import os
from collections.abc import Iterator

from bethink.api.types.status import CollectionStatus, Status
from bethink.core.records import iso_time
from bethink.store.catalog import Catalog
from bethink.store.database import Transaction
from bethink.store.foreign_share import foreign_share
from bethink.store.tables import collections, passages, passed_over, projects, sources, vectors
from bethink.store.tables.collections import Collection
from bethink.workspace.paths import printable_path

_WITHOUT_OTHER_LANGUAGES = ("minilm", "e5", "none")
_MUCH = 0.25
_MOST_OF_ONE_REASON = 5  # More skipped files than this share a line.


def read_status(
    catalog: Catalog, workspace: str, kernel: str, model: str | None, *, is_remote: bool, preset: str
) -> Status:
    with catalog.read() as db:
        held = collections.every(db)
        sizes = collections.sizes(db, [collection.id for collection in held])
        placed = projects.of_collections(db)
        kinds = passages.count_by_kind(db)
        missing = vectors.count_missing(db, model) if model else 0
        foreign = foreign_share(db) if preset in _WITHOUT_OTHER_LANGUAGES else 0
        skipped = [{"path": printable_path(path), "reason": why} for path, why in dict.fromkeys(_skipped(db, held))]
    described = [
        CollectionStatus(
            *(each.name, printable_path(each.root), each.labels, *sizes.get(each.id, (0, 0))),
            synced_at=None if each.synced_at is None else iso_time(each.synced_at),
            available=each.machine != catalog.machine or os.path.exists(each.root),
            machine=None if each.machine == catalog.machine else each.machine,
            only_in=placed.get(each.id),
            code=each.code,
        )
        for each in held
    ]
    advice = None
    if foreign >= _MUCH:
        advice = (
            f"About {foreign:.0%} of the passages are not English. "
            'To find them by meaning too, set model = "multilingual" under [embedder] in config.toml.'
        )
    return Status(
        printable_path(workspace),
        kernel,
        model,
        sum(kinds.values()),
        kinds,
        missing,
        described,
        skipped,
        is_remote,
        advice,
    )


def _skipped(db: Transaction, held: list[Collection]) -> Iterator[tuple[str, str]]:
    yield from ((each.path, each.problem or "") for each in sources.with_problems(db))
    for collection in held:
        for reason, count, paths in passed_over.by_reason(db, collection.id, _MOST_OF_ONE_REASON):
            yield from [(path, reason) for path in paths] or [(collection.root, f"{count:,} files: {reason}")]
