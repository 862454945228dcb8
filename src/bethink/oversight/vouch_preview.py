"""What a vouch would release. It is really given, in a transaction that is undone, so the preview cannot differ."""

from __future__ import annotations

from dataclasses import replace

from bethink.api.types.oversight import VouchPreview
from bethink.memory import source_names, vouching
from bethink.memory.recall_history import openings
from bethink.store.catalog import Catalog
from bethink.store.database import Transaction
from bethink.store.tables import passage_taints, passages

_EXAMPLES = 8


class _TakeBackError(Exception):
    pass


def preview_vouch(catalog: Catalog, source: object) -> VouchPreview:
    name = source_names.checked(source)
    try:
        with catalog.write() as db:
            preview = _tried(db, name)
            raise _TakeBackError
    except _TakeBackError:
        return preview


def _tried(db: Transaction, name: str) -> VouchPreview:
    hidden = _hidden(db)
    done = vouching.vouch(db, name)
    released = [hidden[row] for row in hidden.keys() - _hidden(db).keys()]
    released.sort(key=lambda each: (each.kind == "turn", -each.length, each.row))
    rows = [each.row for each in released[:_EXAMPLES]]
    found = passages.by_rows(db, rows)
    known = openings(db, [each.id for each in found.values()])
    examples = (known[found[row].id] for row in rows)
    as_now = tuple(replace(each, labels=replace(each.labels, untrusted=True)) for each in examples)
    return VouchPreview(done.source, done.meaning, done.sessions, done.characters, len(released), as_now)


def _hidden(db: Transaction) -> dict[int, passage_taints.Labelled]:
    labelled = passage_taints.with_sources(db)
    return {each.row: each for each in labelled if each.is_untrusted and not each.floor.untrusted}
