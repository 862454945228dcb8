"""Moves a collection to the place that its folder has gone to. Ids, labels and conversations go along."""

from __future__ import annotations

import os
from dataclasses import replace

from bethink.core.paths import path_below
from bethink.ingest import keeping
from bethink.ingest.path_labels import PathLabels
from bethink.ingest.scan import root_identity
from bethink.store import changes
from bethink.store.database import Transaction
from bethink.store.tables import collections, id_paths, kept, passages, sources
from bethink.store.tables.collections import Collection
from bethink.store.tables.sources import SourceRow


def is_gone(collection: Collection) -> bool:
    """A harness makes its folder again at once, so an empty one counts."""
    try:
        return all(name.startswith(".") for name in os.listdir(collection.root))
    except OSError:
        return not os.path.lexists(collection.root)


def repoint(db: Transaction, collection: Collection, new_root: str) -> None:
    """The collections inside it go along too, if their folders have."""
    machine, old_root = collection.machine, collection.root

    def moved(path: str) -> str | None:
        below = path_below(old_root, path)
        return None if below is None else os.path.join(new_root, below) if below else new_root

    for place in kept.places(db, machine):
        if root := moved(place.root):
            kept.keep(db, replace(place, root=root))
    for each in collections.every(db, machine):
        if (root := moved(each.root)) and (each.id == collection.id or os.path.exists(root)):
            collections.save(db, replace(each, root=root, root_identity=root_identity(root)))
        elif root and each.labels.is_restricted:
            kept.keep(db, replace(each, root=root))
    path_labels = PathLabels.load(db, machine)
    for source in sorted(sources.under(db, machine, old_root), key=lambda each: len(each.path)):
        if (path := moved(source.path)) and (holders := path_labels.holders(path)):
            _move(db, source, path, {each.id for each in holders})


def _move(db: Transaction, source: SourceRow, path: str, holders: set[int]) -> None:
    # Another collection may have read the file at its new place already.
    if twin := sources.by_path(db, source.machine, path):
        if keeping.only_copies(db, [twin], source.machine):
            return
        sources.delete(db, [twin.id])
        sources.relabel(db, source, source.labels | twin.labels)
    id_paths.move_source(db, source.machine, source.path, path)
    for collection_id in kept.holders(db, source.id) - holders:
        kept.detach(db, collection_id, [source.id])
    for collection_id in holders:
        sources.join(db, collection_id, [source.id])
    changes.record(db, "updated", passages.rows_of_sources(db, [source.id]))
