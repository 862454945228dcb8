"""Takes in projects, sessions and what they read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from bethink.core.projects import Sighting
from bethink.core.redaction import redact
from bethink.core.taint import NAMELESS, UNKNOWN
from bethink.core.trust import Labels
from bethink.exchange import lines
from bethink.exchange.jsonl import BadLineError
from bethink.exchange.merge_state import MergeState
from bethink.exchange.naming import redacted_place
from bethink.store.tables import exchange, given_messages, sessions, taint_graph, vouches
from bethink.store.tables.driven_spans import DrivenSpan
from bethink.store.tables.given_messages import GivenMessage
from bethink.store.tables.sessions import StoredLabelChange

_FORGOTTEN_CAUSE = "forgotten"


def merge_sessions(state: MergeState, content: Iterable[lines.Line]) -> None:
    db, children = state.db, list[lines.Session]()
    reads: defaultdict[int, list[StoredLabelChange]] = defaultdict(list)
    given: defaultdict[int, dict[int, GivenMessage]] = defaultdict(dict)
    for line in content:
        if isinstance(line, lines.Project):
            exchange.add_sighting(db, Sighting(*(redacted_place(each) or "" for _, each in line)))
        elif isinstance(line, lines.Session):
            _describe(state, line)
            children += [line] if line.parent else []
        elif isinstance(line, lines.Message):
            message = GivenMessage(*(getattr(line, name) for name in GivenMessage._fields))
            given[state.numbers.session(line.session).id][line.position] = message
        elif isinstance(line, lines.Read):
            session_id = state.numbers.session(line.session).id
            reads[session_id].append(_rise(state, line))
            state.read_times.add((session_id, line.time))
    for session_id, rises in reads.items():
        stored = sessions.rises(db, session_id)
        sessions.raise_label(db, session_id, *(each for each in rises if not _is_known_otherwise(each, stored)))
    for session_id, messages in given.items():
        _extend_messages(state, session_id, sorted(messages.values()))
    for line in children:
        _adopt(state, line)
    if vouches.every(db):  # A read may have been judged before the session that it names had any.
        taint_graph.settle(db)


def _describe(state: MergeState, line: lines.Session) -> None:
    if line.parent == line.session:
        raise BadLineError("a session cannot be its own parent")
    db, session = state.db, state.numbers.session(line.session)
    if line.title_forgotten:
        state.forget(sessions.title_mark(session.id))
    if session.id not in state.emptied_sessions:
        title = "" if session.title else redact(line.title)
        sessions.describe(db, session.id, title, redacted_place(line.folder) or "")
        if project := redacted_place(line.project):
            exchange.add_session_project(db, session.id, project)
    sessions.reach_epoch(db, session.id, line.epoch)
    for span in line.driven:
        exchange.add_driven_span(db, session.id, DrivenSpan(**dict(span)))


def _extend_messages(state: MergeState, session_id: int, theirs: list[GivenMessage]) -> None:
    """Only where the other side went on from all that was given here."""
    ours = given_messages.of_session(state.db, session_id)
    if [each[:2] for each in ours] == [each[:2] for each in theirs[: len(ours)]]:
        given_messages.append(state.db, session_id, theirs[len(ours) :])


def _rise(state: MergeState, line: lines.Read) -> StoredLabelChange:
    source = state.numbers.source(line.source) if line.source is not None else UNKNOWN if line.untrusted else None
    labels = Labels(line.labels.sensitivity)
    return StoredLabelChange(line.time, labels, redact(line.cause), line.in_log, source, line.via)


def _is_known_otherwise(rise: StoredLabelChange, stored: list[StoredLabelChange]) -> bool:
    """As a read whose words the owner has had forgotten, or under another of the sources that have no name."""
    return any(
        (each.time, each.is_reading) == (rise.time, rise.is_reading)
        and each.labels.sensitivity >= rise.labels.sensitivity
        and each.source in (*NAMELESS, None)
        and (each.cause == _FORGOTTEN_CAUSE or rise.source == UNKNOWN)
        for each in stored
    )


def _adopt(state: MergeState, line: lines.Session) -> None:
    """Two memories can disagree on which of two forks came first. The parent that is known here stays."""
    assert line.parent
    db, child, parent = state.db, state.numbers.session(line.session).id, state.numbers.session(line.parent).id
    line_of_descent, above = {child}, sessions.by_ids(db, [parent])[parent]
    while above.id not in line_of_descent and above.parent_id:
        line_of_descent.add(above.id)
        above = sessions.by_ids(db, [above.parent_id])[above.parent_id]
    if above.id != child and sessions.by_ids(db, [child])[child].parent_id in (None, parent):
        sessions.set_parent(db, child, parent, is_subagent=line.subagent)
        if line.inherits_until is not None:
            sessions.inherit(db, child, line.inherits_until)
