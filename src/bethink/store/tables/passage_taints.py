"""The sources behind each passage's own label. An untrusted passage with no row here has an unknown one.

The rows of notes and entries outlive them, since an undo or an editor can bring those back.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from bethink.core.taint import NOTE, UNKNOWN, Taint
from bethink.core.trust import Labels, Sensitivity
from bethink.store import changes
from bethink.store.database import Row, Transaction
from bethink.store.tables.passages import label_columns, labels_from
from bethink.store.tables.vouches import Cover

_SELECT = (
    "SELECT p.id, p.public_id, p.kind, p.length, p.own_class, p.own_untrusted, t.sources, "
    "coalesce(s.class, 0), coalesce(s.untrusted, 0) FROM passages p "
    "LEFT JOIN passage_taints t ON t.public_id = p.public_id LEFT JOIN sources s ON s.id = p.source_id"
)


class Labelled(NamedTuple):
    row: int
    id: str
    kind: str
    length: int
    taint: Taint
    is_untrusted: bool  # by its own label, as that is stored
    floor: Labels

    @property
    def via(self) -> str:
        """The name by which the owner can vouch for it alone."""
        return "" if self.kind in ("document", "turn", "identity") else NOTE + self.id


def packed(sources: Iterable[str]) -> str:
    return json.dumps(sorted(sources))


@lru_cache(maxsize=1024)
def unpacked(stored: str) -> frozenset[str]:
    return frozenset(json.loads(stored))


def sources_of(db: Transaction, ids: Sequence[str]) -> dict[str, frozenset[str]]:
    rows = db.run_in("SELECT public_id, sources FROM passage_taints WHERE public_id IN (*?)", ids)
    return {public_id: unpacked(sources) for public_id, sources in rows}


def save(db: Transaction, sources: Mapping[str, frozenset[str]]) -> None:
    """By the ids of passages, which need not be stored yet. Their labels are left to the caller."""
    db.run_in("DELETE FROM passage_taints WHERE public_id IN (*?)", list(sources))
    rows = [(public_id, packed(its)) for public_id, its in sources.items() if its]
    db.run_many("INSERT INTO passage_taints VALUES (?, ?)", rows)


def by_rows(db: Transaction, rows: Sequence[int]) -> list[Labelled]:
    return [_labelled(row) for row in db.run_in(f"{_SELECT} WHERE p.id IN (*?)", rows)]


def with_sources(db: Transaction) -> list[Labelled]:
    """All that are untrusted by their own label, or would be if nothing were vouched for."""
    return [_labelled(row) for row in db.run(f"{_SELECT} WHERE t.sources IS NOT NULL OR p.own_untrusted = 1")]


def add(db: Transaction, rows: Sequence[int], taint: Taint) -> list[int]:
    """Join a taint to the passages' own. Gives the rows whose labels rose."""
    if taint == Taint():
        return []
    return assign(db, [(each, each.taint | taint) for each in by_rows(db, rows)])


def assign(db: Transaction, wanted: Sequence[tuple[Labelled, Taint]]) -> list[int]:
    """Give passages these taints, and the labels that follow. Gives the rows whose labels changed."""
    save(db, {old.id: new.sources for old, new in wanted if old.taint.sources != new.sources})
    cover, updates = Cover(db), []
    for old, new in wanted:
        own = cover.labels(new, old.via)
        if own != Labels(old.taint.sensitivity, old.is_untrusted):
            updates.append((*label_columns(own | old.floor), *label_columns(own), old.row))
    db.run_many("UPDATE passages SET class = ?, untrusted = ?, own_class = ?, own_untrusted = ? WHERE id = ?", updates)
    rows = [row for *_, row in updates]
    changes.record(db, "updated", rows)
    return rows


def _labelled(row: Row) -> Labelled:
    row_id, public_id, kind, length, sensitivity, untrusted, stored, *floor = row
    sources = unpacked(stored) if stored else frozenset([UNKNOWN] if untrusted else [])
    taint = Taint(Sensitivity(sensitivity), sources)
    return Labelled(row_id, public_id, kind, length, taint, bool(untrusted), labels_from(*floor))
