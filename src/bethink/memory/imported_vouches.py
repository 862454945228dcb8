"""Vouches that came from another memory. They cover nothing until the owner accepts them here."""

from __future__ import annotations

from bethink.api.types.exchange import ImportedVouch
from bethink.api.types.notes import Change
from bethink.core.records import passage_id
from bethink.memory.source_names import meaning
from bethink.memory.vouching import TRUST
from bethink.store.database import Transaction
from bethink.store.tables import history, imported

_SHORTEST_PREFIX = 4


def waiting(db: Transaction) -> tuple[ImportedVouch, ...]:
    return tuple(
        ImportedVouch(passage_id("vouch", name), name, meaning(name), origin)
        for name, origin in imported.open_vouches(db).items()
    )


def find(db: Transaction, given: object) -> ImportedVouch | None:
    """By its id, or a start of that which no other has."""
    if not isinstance(given, str) or len(prefix := given.strip().lower()) < _SHORTEST_PREFIX:
        return None
    found = [each for each in waiting(db) if each.id.startswith(prefix)]
    return found[0] if len(found) == 1 else None


def reject(db: Transaction, vouch: ImportedVouch) -> Change:
    """It is recorded as a withdrawal, so that an undo gives the vouch after all."""
    imported.settle_vouch(db, vouch.source)
    return history.record(db, Change("withdraw", TRUST, source=vouch.source))
