"""The passages that the owner wants no session to be given unasked. A search still finds them."""

from __future__ import annotations

import time

from bethink.store.catalog import count_up
from bethink.store.database import Transaction

# Otherwise a copy of the text, or the next piece of the turn, would just take its place.
# CROSS JOIN has SQLite start from the mutes, where it would go through every passage.
_COVERED = (
    "SELECT m.public_id, same.public_id FROM mutes m CROSS JOIN passages one CROSS JOIN passages same "
    "WHERE one.public_id = m.public_id AND same.text_hash = one.text_hash UNION "
    "SELECT m.public_id, piece.public_id FROM mutes m CROSS JOIN passages one CROSS JOIN passages piece "
    "WHERE one.public_id = m.public_id AND one.kind = 'turn' "
    "AND piece.thread = one.thread AND piece.record = one.record"
)


def latest_first(db: Transaction) -> list[str]:
    return [passage_id for (passage_id,) in db.run("SELECT public_id FROM mutes ORDER BY muted_at DESC, public_id")]


def covered(db: Transaction) -> set[str]:
    """The ids of all that is not to be given."""
    return {passage_id for _, passage_id in db.run(_COVERED)}


def add(db: Transaction, passage_id: str) -> None:
    db.run("INSERT INTO mutes VALUES (?, ?) ON CONFLICT DO NOTHING", (passage_id, time.time()))
    count_up(db, "mutings", 1)


def lift(db: Transaction, passage_id: str) -> bool:
    """Deletes every mute that covers it, and says whether there was any."""
    covering = {muted for muted, each in db.run(_COVERED) if each == passage_id}
    covering |= {passage_id}.intersection(latest_first(db))
    for each in covering:
        decide(db, each, time.time(), is_muted=False)
    return bool(covering)


def decisions(db: Transaction) -> dict[str, tuple[float, bool]]:
    """By passage: when the owner last decided, and whether to mute it."""
    lifted = {each: (at, False) for each, at in db.run("SELECT public_id, lifted_at FROM lifted_mutes")}
    return lifted | {each: (at, True) for each, at in db.run("SELECT public_id, muted_at FROM mutes")}


def decide(db: Transaction, passage_id: str, at: float, *, is_muted: bool) -> None:
    """A lifting is kept too, or an older export would bring the mute back."""
    for table in ("mutes", "lifted_mutes"):
        db.run(f"DELETE FROM {table} WHERE public_id = ?", (passage_id,))
    db.run(f"INSERT INTO {'mutes' if is_muted else 'lifted_mutes'} VALUES (?, ?)", (passage_id, at))
    count_up(db, "mutings", 1)
