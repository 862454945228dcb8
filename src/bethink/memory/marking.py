"""The owner's verdict on a turn or a session."""

from __future__ import annotations

import re
from typing import cast, get_args

from bethink.api.types.sessions import Marked
from bethink.core.errors import InvalidRequestError, NotFoundError
from bethink.core.kinds import Verdict
from bethink.memory import inputs
from bethink.store.database import Transaction
from bethink.store.tables import marks, session_prefixes, sessions
from bethink.store.tables.marks import Mark

_LONGEST_REASON = 500


def checked_mark(status: object, reason: object) -> Mark:
    if status not in get_args(Verdict):
        raise InvalidRequestError(f'the status must be "wrong" or "abandoned", not {status!r:.80}')
    return Mark(cast(Verdict, status), inputs.redacted(inputs.name(reason, "the reason", _LONGEST_REASON)).strip())


def set_mark(db: Transaction, given: object, harness: str | None, mark: Mark | None) -> Marked:
    """None takes the mark off."""
    name = inputs.name(given, "the id")
    targets = _sessions(db, name, harness) or _turn(db, name)
    had = [marks.save(db, session.id, turn_id, mark) for session, turn_id in targets]
    session, turn_id = targets[0]
    what = f"turn {turn_id}" if turn_id else f"session {session.name}"
    if not (mark or any(had)):
        on_session = turn_id and marks.of_session(db, session.id)
        raise NotFoundError(
            f"{what} has no mark" + (f" of its own: unmark session {session.name}" if on_session else "")
        )
    text = f"Marked {what} as {mark.status}." if mark else f"Took the mark off {what}."
    status, reason = mark or (None, None)
    return Marked(session.name, session.harness, turn_id or None, status, reason, text)


def _sessions(db: Transaction, name: str, harness: str | None) -> list[tuple[sessions.SessionRow, str]]:
    name = session_prefixes.completed(db, name, harness)
    found = [each for each in sessions.named(db, name) if harness in (None, each.harness)]
    if len(harnesses := sorted({each.harness for each in found})) > 1:
        raise InvalidRequestError(f"{' and '.join(harnesses)} each have a session {name!r}: name the harness")
    return [(each, "") for each in found]


def _turn(db: Transaction, prefix: str) -> list[tuple[sessions.SessionRow, str]]:
    found = marks.turns_starting_with(db, prefix) if re.fullmatch("[0-9a-f]{4,16}", prefix) else []
    if not found:
        raise NotFoundError(f"no turn or session has the id {prefix!r:.80}; a note is retired, with `bethink notes`")
    if found[1:]:
        raise InvalidRequestError(f"several turns have ids that start with {prefix!r}: give more of the id")
    ((session_id, turn_id),) = found
    return [(sessions.by_ids(db, [session_id])[session_id], turn_id)]
