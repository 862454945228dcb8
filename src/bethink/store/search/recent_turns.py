"""The latest conversations, as far as a filter lets them be seen."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from bethink.core.trust import Sensitivity
from bethink.store.database import Transaction
from bethink.store.search import filters
from bethink.store.search.filters import Filter


class Spoken(NamedTuple):
    """The first piece of something that the owner or the assistant said."""

    id: str
    role: str
    length: int


def by_session(db: Transaction, wanted: Filter, clearance: Sensitivity) -> Iterator[list[Spoken]]:
    """Each conversation's turns in order, the latest conversation first. Subagents are left out."""
    where, parameters = filters.condition(db, wanted)
    where, parameters = f"{where} AND class <= ? AND role IN ('owner', 'assistant')", [*parameters, int(clearance)]
    threads = db.run(
        f"SELECT thread FROM passages WHERE thread < 0 AND {where} "
        "AND session_id IN (SELECT id FROM sessions WHERE is_subagent = 0) "
        "GROUP BY thread ORDER BY max(created_at) DESC, thread",
        parameters,
    )
    left_out = set(wanted.without)
    for (thread,) in threads:
        sql = f"SELECT id, record, public_id, role, length FROM passages WHERE thread = ? AND {where} ORDER BY position"
        turns: dict[int, Spoken] = {}
        for row, record, *spoken in db.run(sql, [thread, *parameters]):
            if row not in left_out:
                turns.setdefault(record, Spoken(*spoken))
        if turns:
            yield list(turns.values())


def latest_words(db: Transaction, session_id: int) -> list[str]:
    """Of a session's last few turns, the owner's and then the assistant's, each the latest first.

    They are to be searched for, so none is secret or untrusted.
    """
    rows = db.run(
        "SELECT role, body FROM passages JOIN texts ON hash = text_hash WHERE thread = ? AND class < ? "
        "AND untrusted = 0 AND role IN ('owner', 'assistant') ORDER BY position DESC LIMIT 12",
        (-session_id, int(Sensitivity.SECRET)),
    )
    return [text for _, text in sorted(rows, key=lambda row: row[0] != "owner")]
