"""The turns that repeat a few words of a command, too few to pass for a quotation."""

from __future__ import annotations

from collections.abc import Sequence

from bethink.core.records import Passage
from bethink.core.roles import TOOL_ROLES
from bethink.ingest.conversations import outputs
from bethink.store.database import Transaction
from bethink.store.tables import transcripts

_WRITTEN_BY_CALLS = ("commit", "plan", "artifact")


def offshoots_of(db: Transaction, turn: Sequence[Passage]) -> list[int]:
    """The rows in a turn's session that hold its command or its commit's subject, and a call's commit messages."""
    first = min(turn, key=lambda piece: piece.position, default=None)
    if not first or first.role not in (*TOOL_ROLES, *_WRITTEN_BY_CALLS):
        return []
    session = transcripts.pieces_in_order(db, first.session_id or 0)
    return [other.row for other in session if other.record != first.record and _is_offshoot(first, other)]


def _is_offshoot(first: Passage, other: Passage) -> bool:
    if first.role in _WRITTEN_BY_CALLS:
        return other.role in TOOL_ROLES and " ".join(first.text.partition("\n")[0].split()) in other.text
    if other.role in _WRITTEN_BY_CALLS:
        return first.role == "call" and (other.ref, other.location) == (first.ref, first.location)
    if other.role not in TOOL_ROLES or (first.role == "call") == (other.role == "call"):
        return False
    call, result = (first, other) if first.role == "call" else (other, first)
    command = outputs.parted(result.text)[0].removesuffix("…")
    return bool(command) and command in call.text.replace(" \\ ", " ")
