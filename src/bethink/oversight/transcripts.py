"""A conversation in parts, with the moments at which its label rose and at which bethink gave it something."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import accumulate, groupby
from pathlib import Path

from bethink.api.types.oversight import Delivery, LabelRise, Transcript, Turn
from bethink.api.types.sessions import SessionSummary
from bethink.briefing.past import Said
from bethink.core.errors import InvalidRequestError, NotFoundError
from bethink.core.records import Passage, to_datetime
from bethink.core.taint import NAMELESS, session_in
from bethink.core.trust import Labels, Sensitivity, strictest
from bethink.ingest.conversations.listing import summaries_of
from bethink.memory import inputs, recall_history
from bethink.oversight.numbers import whole
from bethink.store.database import Transaction
from bethink.store.tables import deliveries, marks, mutes, overview, passages, purges, session_prefixes, sessions
from bethink.store.tables.sessions import SessionRow
from bethink.workspace.paths import printable_path

MOST_TURNS = 1000

# Gives the number of the first turn after a time.
_Placing = Callable[[float], int]


def transcript(
    db: Transaction,
    workspace: Path,
    session: str | None,
    *,
    harness: str | None,
    log: str | None,
    turn: str | None,
    start: int | None,
    limit: int,
) -> Transcript:
    whole(limit, "limit", 1, MOST_TURNS)
    if session is None and turn is None:
        raise InvalidRequestError("say which conversation: by a session's id, or by the id of one of its turns")
    asked = None if turn is None else _turn(db, turn)
    (row,) = sessions.by_ids(db, [asked.session_id or 0]).values() if asked else [_named(db, session, harness, log)]
    timed = overview.turn_times(db, row.id)
    records = [record for record, _ in timed]
    found = records.index(asked.record or 0) if asked else None
    first = (found or 0) if start is None else whole(start, "start", 0, 2**31)
    latest_so_far = list(accumulate((time for _, time in timed), max))  # A clock can go back.

    def place(time: float) -> int:
        return bisect_right(latest_so_far, time)

    subagents = purges.subagents(db, row.id)
    described = summaries_of(db, [row.id, *subagents])
    summary = described.pop(row.id, None)
    return Transcript(
        session=row.name,
        harness=row.harness,
        summary=summary,
        labels=summary.labels if summary else Labels() | sessions.label(db, row.id),
        total=len(records),
        turns=tuple(_turns(db, row.id, records[first : first + limit], first)),
        found=found,
        rises=tuple(_rises(db, row.id, place)),
        deliveries=tuple(sorted(_deliveries(db, workspace, row, place), key=lambda each: each.time)),
        subagents=tuple(sorted(described.values(), key=lambda each: each.started_at)),
    )


def _turn(db: Transaction, given: str) -> Passage:
    rows = passages.rows_by_id(db, [inputs.name(given, "a turn's id")])
    for passage in passages.by_rows(db, list(rows.values())).values():
        if passage.kind == "turn":
            return passage
    raise NotFoundError(f"no turn has the id {given!r:.80}: recall again for current ids")


def _named(db: Transaction, name: str | None, harness: str | None, log: str | None) -> SessionRow:
    """Logs that are kept apart can each hold a session of one id. Unless `log` says which, the real one is meant."""
    harness = None if harness is None else inputs.name(harness, "the harness")
    name = session_prefixes.completed(db, inputs.name(name, "a session's id", 1000), harness)
    found = [each for each in sessions.named(db, name) if harness in (None, each.harness)]
    if not found:
        raise NotFoundError(f"no conversation is called {name!r:.80}: `bethink sessions` lists them")
    if len(harnesses := sorted({each.harness for each in found})) > 1:
        raise InvalidRequestError(f"{' and '.join(harnesses)} each have a session {name!r:.80}: name the harness")
    described: dict[int, SessionSummary] = summaries_of(db, [each.id for each in found]) if found[1:] else {}

    def fitness(row: SessionRow) -> tuple[bool, bool, bool]:
        summary = described.get(row.id)
        return summary is not None and printable_path(summary.path) == log, summary is not None, not row.scope

    return max(found, key=fitness)


def _turns(db: Transaction, session_id: int, records: Sequence[int], first: int) -> Iterator[Turn]:
    rows = overview.turn_rows(db, session_id, records[0], records[-1]) if records else []
    found, marked = passages.by_rows(db, rows), marks.of_rows(db, rows)
    for number, (_, group) in enumerate(groupby((found[row] for row in rows), lambda each: each.record), first):
        said = Said(list(group), is_current=True)
        head, labels = said.first, strictest(piece.labels for piece in said.pieces)
        status, reason = marked.get(head.row, (None, None))
        yield Turn(
            head.id, number, head.role, head.who, to_datetime(head.created_at), said.text, labels, status, reason
        )


def _rises(db: Transaction, session_id: int, place: _Placing) -> Iterator[LabelRise]:
    for rise in sessions.rises(db, session_id):
        if rise.is_reading or rise.labels.sensitivity is Sensitivity.SECRET:
            is_named = rise.source is not None and rise.source not in NAMELESS and not session_in(rise.source)
            is_vouched = not rise.labels.untrusted and rise.labels.sensitivity is not Sensitivity.SECRET
            source = rise.source if is_named else None
            yield LabelRise(to_datetime(rise.time), place(rise.time), rise.cause, source, is_vouched, rise.labels)


def _deliveries(db: Transaction, workspace: Path, session: SessionRow, place: _Placing) -> Iterator[Delivery]:
    unasked, muted = deliveries.of_session(db, session.id), mutes.covered(db)
    lines = deliveries.lines_of(db, unasked)
    known = recall_history.openings(db, list({each for ids in lines.values() for each in ids}))
    for each in unasked:
        ids = lines[each.id]
        given = tuple(known[passage_id] for passage_id in ids if passage_id in known)
        yield Delivery(
            *(to_datetime(each.time), place(each.time), each.occasion, each.characters, given, len(ids) - len(given)),
            opened=tuple(passage_id for passage_id, line in ids.items() if line.opened),
            withheld=tuple(passage_id for passage_id, line in ids.items() if line.withheld),
            muted=tuple(passage_id for passage_id in ids if passage_id in muted),
        )
    for asked in () if session.scope else recall_history.asked_by(db, workspace, session.name):
        time = datetime.fromisoformat(asked.time)
        yield Delivery(time, place(time.timestamp() + 1), "search", None, asked.given, asked.gone, query=asked.query)
