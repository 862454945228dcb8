"""A summary of what a workspace holds."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from bethink.paths import printable_path
from bethink.records import iso_time
from bethink.store import collections, passages, sources, vectors
from bethink.store.catalog import Catalog
from bethink.trust import Labels


@dataclass(frozen=True)
class CollectionStatus:
    name: str
    path: str
    labels: Labels
    files: int
    passages: int
    synced_at: str | None
    available: bool  # false while its folder is not there
    machine: str | None  # in a shared store, the other machine that it belongs to

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "labels"} | self.labels.to_dict()


@dataclass(frozen=True)
class Status:
    workspace: str
    kernel: str  # "compiled", or "numpy" where the extension was not built
    embedder: str | None
    passages: int
    kinds: dict[str, int]
    vectors_missing: int
    collections: list[CollectionStatus]
    skipped: list[dict[str, str]]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"collections": [collection.to_dict() for collection in self.collections]}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Status:
        held = [
            CollectionStatus(
                labels=Labels.from_dict(each), **{k: each[k] for k in each.keys() - {"class", "untrusted"}}
            )
            for each in data["collections"]
        ]
        return cls(**{**data, "collections": held})


def read_status(catalog: Catalog, workspace: str, kernel: str, model: str | None) -> Status:
    with catalog.read() as db:
        held = collections.every(db)
        sizes = collections.sizes(db, [collection.id for collection in held])
        kinds = passages.count_by_kind(db)
        missing = vectors.count_missing(db, model) if model else 0
        skipped = [
            {"path": printable_path(each.path), "reason": each.problem or ""} for each in sources.with_problems(db)
        ]
    described = [
        CollectionStatus(
            *(each.name, printable_path(each.root), each.labels, *sizes.get(each.id, (0, 0))),
            synced_at=None if each.synced_at is None else iso_time(each.synced_at),
            available=each.machine != catalog.machine or os.path.exists(each.root),
            machine=None if each.machine == catalog.machine else each.machine,
        )
        for each in held
    ]
    return Status(printable_path(workspace), kernel, model, sum(kinds.values()), kinds, missing, described, skipped)
