"""Stores a session's messages by the steps that store a log's records, so that the same policy labels them."""

from __future__ import annotations

import json
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bethink.api.messages import as_json
from bethink.api.types.apps import MessagesAdded
from bethink.apps.repeats import Spoken, repeats
from bethink.config import MEGABYTE, Config
from bethink.core.errors import InvalidRequestError, LimitError
from bethink.core.taint import UNKNOWN
from bethink.harnesses.logs import fields
from bethink.harnesses.logs.events import Called, ContextAdded, Conversation, Event, Record, Said
from bethink.ingest.conversations.bookmarks import Bookmarks
from bethink.ingest.conversations.drafts import Draft, Drafter
from bethink.ingest.conversations.logged_writes import Finished, Reads, Writes
from bethink.ingest.conversations.recollection import Recollection
from bethink.ingest.conversations.steps import Step, Turn
from bethink.ingest.conversations.turn_maker import TurnMaker
from bethink.ingest.conversations.writer import BatchWriter
from bethink.memory.session import ANONYMOUS, LabelledSession
from bethink.policy import UNTRUSTED
from bethink.readers.conversations.api_messages import Part, parts_of
from bethink.store.database import Transaction
from bethink.store.tables import given_messages, passages, sessions, sources
from bethink.store.tables.exposure import Exposure
from bethink.store.tables.given_messages import GivenMessage
from bethink.store.tables.sources import SourceRow
from bethink.workspace.folder import Workspace

_TICK = 1e-5  # seconds between messages that state no time


class _DrafterWithoutFiles(Drafter):
    """For a space, whose user must learn nothing of the server's files by naming them in a call."""

    def _repositories_of(self, record: Record, folder: str) -> list[str]:
        return []

    def _steps(self, record: Record, event: Event, turns: TurnMaker | None) -> Iterator[Step]:
        steps = super()._steps(record, event, turns)
        return (step for step in steps if not isinstance(step, Reads | Writes | Finished))


def add_messages(session: LabelledSession, messages: object, safe_tools: object, strict: object) -> MessagesAdded:
    """All of them are stored, or none."""
    store, from_owner = session._store, session._caller.is_the_owners
    if session.id == ANONYMOUS:
        raise InvalidRequestError("messages belong to a session: name one")
    config = _with_policy(store.config, safe_tools, strict, from_owner)
    parts = parts_of(as_json(messages), from_owner=from_owner)
    if any(_length(part) > config.limits.transcript_line_mb * MEGABYTE for part in parts):
        raise LimitError(f"a message is over {config.limits.transcript_line_mb} MB: raise limits.transcript_line_mb")
    session._before_writing()
    session._work_in(session._caller.project)
    with store.writing(embed_all=True) as db:
        session_id = sessions.find_or_create(db, session.harness, session.id).id
        known = given_messages.of_session(db, session_id)
        new = _new_among(db, session_id, known, parts)
        turn_ids = _store(db, session, config, new, len(known)) if new else []
        kept = [(part, turn_id) for part, turn_id in zip(new, turn_ids, strict=True) if part.digest]
        given = [
            GivenMessage(position, part.digest, part.is_speech, _ref(part), part.time, turn_id)
            for position, (part, turn_id) in enumerate(kept, len(known))
        ]
        given_messages.append(db, session_id, given)
    added = {part.place for part, _ in kept if part.events}
    return MessagesAdded(len(added), len({part.place for part in parts if part.digest} - added), session.label)


def _with_policy(config: Config, safe_tools: object, strict: object, from_owner: bool) -> Config:
    many = safe_tools if isinstance(safe_tools, Iterable) and not isinstance(safe_tools, str) else [safe_tools]
    names: list[Any] = [] if safe_tools is None else list(many)
    if not all(isinstance(each, str) for each in names) or not isinstance(strict, bool):
        raise InvalidRequestError("safe_tools must be a list of tools' names or globs, and strict true or false")
    names = names if from_owner else []  # An agent could otherwise keep its label from rising.
    policy = "strict" if strict else config.trust.policy
    return replace(config, trust=replace(config.trust, policy=policy, safe_tools=(*config.trust.safe_tools, *names)))


def _new_among(db: Transaction, session_id: int, known: Sequence[GivenMessage], parts: Sequence[Part]) -> list[Part]:
    """A call or a result is known by its id. What was forgotten keeps its place, and loses its events."""
    speech = {at: _spoken(part) for at, part in enumerate(parts) if part.is_speech}
    repeated, seen = _repeated(known, speech), {each.digest for each in known if not each.is_speech}
    new = {}
    for at, part in enumerate(parts):
        if at not in repeated and part.digest not in seen:
            new[at] = part
            seen.update([part.digest] if part.digest and not part.is_speech else [])
    for forgetter in given_messages.sessions_that_forgot(db, [part.digest for part in new.values()]):
        its = given_messages.of_session(db, forgetter)
        # In another session the words may be meant anew, unless they come with more of the same history.
        copied = _repeated(its, speech)
        gone_ids = passages.forgotten_among(db, [each.turn_id for each in its])
        gone = defaultdict(list)
        for each in (each for each in its if each.turn_id in gone_ids):
            gone[each.digest].append(_spoken_before(each))
        for at, part in new.items():
            is_copy = (len(copied) > 1 and (at in copied or not part.is_speech)) or (at in copied and part.ref)
            if (forgetter == session_id or is_copy) and any(map(_spoken(part).may_be, gone[part.digest])):
                new[at] = replace(part, events=[_unindexed(each) for each in part.events if not part.is_speech])
    return list(new.values())


def _repeated(known: Sequence[GivenMessage], speech: Mapping[int, Spoken]) -> set[int]:
    earlier, places = [_spoken_before(each) for each in known if each.is_speech], list(speech)
    return {places[each] for each in repeats(earlier, list(speech.values()))}


def _unindexed(event: Event) -> Event:
    """A forgotten call still taints."""
    return replace(event, indexed=False) if isinstance(event, Called) else ContextAdded()


def _store(
    db: Transaction, session: LabelledSession, config: Config, parts: Sequence[Part], position: int
) -> list[str]:
    """Gives the id of each part's turn."""
    source, author = _source(db, session), session._author(db)
    saved = json.loads(source.resume_at or "{}")
    recollection, bookmarks = Recollection(saved.get("recollection", {})), Bookmarks(saved.get("bookmarks", {}))
    # They follow all that the session is known to have read, whatever the clock or their own times say.
    read = Exposure(db, session_id := sessions.find_or_create(db, session.harness, session.id).id)
    now = max([time.time(), *(math.nextafter(each.time, math.inf) for each in read.rises if not each.in_own_log)])
    bookmarks.of(session_id).timeline.shown |= read.reported_before(math.inf)
    is_in_space = bool(Workspace(session._store.root).space)
    drafter = (_DrafterWithoutFiles if is_in_space else Drafter)(config, session._guarded_places(db), recollection, now)
    conversation, drafts = Conversation(session.harness, session.id), list[Draft | None]()
    for at, part in enumerate(parts):
        key = fields.digest(session.id, str(position), part.digest)
        position += bool(part.digest)
        moment = now + at * _TICK if part.time is None else part.time
        record = Record(conversation, part.events, key, moment, part.ref or None, author.folder, author.epoch or 0)
        if draft := drafter.draft(replace(record, labels=part.labels)):
            _restrict(draft, from_owner=session._caller.is_the_owners, is_unreported=UNKNOWN in author.sources)
        drafts.append(draft)
    # The files that its tools read are this machine's.
    here = replace(source, machine=session._store.catalog.machine)
    writer = BatchWriter(db, here, bookmarks, list(filter(None, drafts)), apart=False)
    writer.write()
    recollection.drop_commands(writer.passed_over)
    source.resume_at = json.dumps({"recollection": recollection.saved(), "bookmarks": bookmarks.saved()})
    sources.save(db, source)
    return [draft.turns[0].identity if draft and draft.turns else "" for draft in drafts]


def _restrict(draft: Draft, *, from_owner: bool, is_unreported: bool) -> None:
    if not (from_owner and draft.folder):  # The paths in its calls may then be of any machine.
        draft.steps = [step for step in draft.steps if not isinstance(step, Writes | Finished)]
    if not from_owner:  # The result of some tools quotes the owner's answer.
        draft.steps = [
            replace(step, role="other", to_remember=())
            if isinstance(step, Turn) and step.role in ("owner", "choice")
            else step
            for step in draft.steps
        ]
    if is_unreported and all(turn.role != "owner" for turn in draft.turns):
        draft.labels |= UNTRUSTED


def _source(db: Transaction, session: LabelledSession) -> SourceRow:
    path = f"messages://{session.harness}/{session.id}"
    source = sources.by_path(db, sources.NO_MACHINE, path) or SourceRow(0, sources.NO_MACHINE, path, "log", "messages")
    if not source.id:
        sources.save(db, source)
    return source


def _spoken(part: Part) -> Spoken:
    return Spoken(part.digest, _ref(part), part.time, _length(part))


def _spoken_before(given: GivenMessage) -> Spoken:
    return Spoken(given.digest, given.ref, given.stated_time)


def _ref(part: Part) -> str:
    return part.ref and fields.digest(part.ref)


def _length(part: Part) -> int:
    return sum(len(event.text) for event in part.events if isinstance(event, Said))
