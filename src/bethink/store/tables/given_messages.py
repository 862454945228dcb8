"""What `add_messages` has been given of each session, in order. It holds no text, and outlasts forgetting."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from bethink.store.database import Transaction


class GivenMessage(NamedTuple):
    position: int
    digest: str
    is_speech: bool  # and not a call or a result
    ref: str  # a digest of the caller's id for it, if it has one
    stated_time: float | None
    turn_id: str  # empty if it made no turn


def of_session(db: Transaction, session_id: int) -> list[GivenMessage]:
    sql = "SELECT position, digest, is_speech, ref, stated_time, turn_id FROM given_messages WHERE session_id = ?"
    rows = db.run(f"{sql} ORDER BY position", (session_id,))
    return [GivenMessage(position, digest, bool(is_speech), *rest) for position, digest, is_speech, *rest in rows]


def sessions_that_forgot(db: Transaction, digests: Sequence[str]) -> set[int]:
    """Those in which a message with one of these digests was forgotten."""
    sql = "SELECT session_id FROM given_messages JOIN forgotten ON public_id = turn_id WHERE digest IN (*?)"
    return {session_id for (session_id,) in db.run_in(sql, digests)}


def append(db: Transaction, session_id: int, given: Sequence[GivenMessage]) -> None:
    rows = [(session_id, position, digest, int(is_speech), *rest) for position, digest, is_speech, *rest in given]
    db.run_many("INSERT INTO given_messages VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
