"""The owner's own trusted turns, each as one text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from bethink.core.trust import Sensitivity
from bethink.core.typed_words import SCRIPTED
from bethink.store.database import Transaction
from bethink.store.tables import marks

_MOST_PIECES = 8
_SHORTEST_OVERLAP = 12

_TYPED = (
    f"role = 'owner' AND thread < 0 AND untrusted = 0 AND class < {Sensitivity.SECRET:d} "
    "AND tags NOT LIKE ? AND session_id NOT IN (SELECT id FROM sessions WHERE is_subagent = 1) "
    f"AND {marks.UNMARKED}"
)
_NOT_SCRIPTED = f"%\n{SCRIPTED}\n%"


class Prompt(NamedTuple):
    row: int  # of its first piece
    id: str
    session_id: int
    time: float
    project: str | None
    text: str


def typed(db: Transaction, latest: int, earlier: int, phrases: Sequence[str]) -> list[Prompt]:
    """The latest turns, and some earlier ones that hold one of the phrases, in the order in which they were stored."""
    among_people = _among_people(db)
    sql = f"SELECT thread, record, position, id FROM passages WHERE {_TYPED} ORDER BY +created_at DESC, id DESC"
    pieces_of = defaultdict(list)
    for thread, record, position, row in db.run(sql, (_NOT_SCRIPTED,)):
        if thread not in among_people:
            pieces_of[thread, record].append((position, row))
    turns = list(pieces_of)
    if len(turns) > latest:
        holds = " OR ".join("lower(body) LIKE ?" for _ in phrases)
        sql = f"SELECT thread, record FROM passages JOIN texts ON hash = text_hash WHERE {_TYPED} AND ({holds})"
        holding = set(db.run(sql, (_NOT_SCRIPTED, *(f"%{each}%" for each in phrases))))
        turns[latest:] = [turn for turn in turns[latest:] if turn in holding][:earlier]
    rows = [[row for _, row in sorted(pieces_of[turn])[:_MOST_PIECES]] for turn in turns]
    sql = (
        "SELECT id, public_id, session_id, created_at, project, body FROM passages JOIN texts ON hash = text_hash "
        "WHERE id IN (*?)"
    )
    stored = {row[0]: Prompt(*row) for row in db.run_in(sql, list(chain(*rows)))}
    sound = stored.keys() - db.damaged("passages", "id", list(stored))
    whole = ([stored[row] for row in its] for its in rows if sound.issuperset(its))
    return sorted(pieces[0]._replace(text=_joined([each.text for each in pieces])) for pieces in whole)


def _among_people(db: Transaction) -> set[int]:
    """The threads in which several people talk and no assistant does. What they ask, they ask of each other."""
    sql = (
        "SELECT thread FROM passages WHERE thread IN "
        "(SELECT thread FROM passages WHERE role = 'owner' AND who IS NOT NULL) GROUP BY thread "
        "HAVING count(DISTINCT who) > 1 AND count(CASE WHEN role NOT IN ('owner', 'other') THEN 1 END) = 0"
    )
    return {thread for (thread,) in db.run(sql)}


def _joined(pieces: Sequence[str]) -> str:
    """A piece may begin by repeating the end of the one before."""
    text = pieces[0]
    for piece in pieces[1:]:
        start = text.rfind(piece[:_SHORTEST_OVERLAP])
        overlaps = start >= 0 and piece.startswith(text[start:])
        text = text[:start] + piece if overlaps else f"{text}\n\n{piece}"
    return text
