"""What the parts of one import share."""

from __future__ import annotations

from collections import Counter

from bethink.exchange import lines
from bethink.exchange.naming import Numbers
from bethink.exchange.past import Past, fix_change_keys
from bethink.store.database import Transaction
from bethink.store.tables import exchange, imported, purges


class MergeState:
    def __init__(self, db: Transaction, header: lines.Header, own_origin: str) -> None:
        fix_change_keys(db)
        self.db = db
        self.header = header
        self.own_origin = own_origin
        self.past = Past(db)  # as it was before the import, but for what the file says is forgotten
        self.emptied_sessions = exchange.emptied_sessions(db)
        self.numbers = Numbers(db)
        self.read_times: set[tuple[int, float]] = set()  # the reads that the file tells of, by session and time
        self.added = Counter[str]()
        self.updated = Counter[str]()
        self.tightened = self.for_review = self.held_back = 0

    def origin(self, named: str | None) -> str:
        return named or self.header.origin

    def forget(self, forgotten_id: str) -> None:
        """Keep it from coming in. What is here already stays, until the owner says otherwise."""
        if forgotten_id not in self.past.forgotten:
            self.past.forgotten.add(forgotten_id)
            purges.retire(self.db, [forgotten_id])
            imported.save_forgettings(self.db, [forgotten_id])
