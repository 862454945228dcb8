"""Reads a live session's logs for their labels alone: a hook can be missed, and a log need not be indexed."""

from __future__ import annotations

import json
import math
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from bethink.core.errors import UnreadableFileError
from bethink.core.records import passage_id
from bethink.core.trust import Labels
from bethink.harnesses.logs.events import Conversation
from bethink.harnesses.registry import named
from bethink.ingest.conversations import recalled
from bethink.ingest.conversations.drafts import Drafter
from bethink.ingest.conversations.logged_writes import Finished, LoggedWrites, Writes
from bethink.ingest.conversations.recalled import Recalled
from bethink.ingest.conversations.recollection import Recollection
from bethink.ingest.conversations.steps import Step
from bethink.memory import reads
from bethink.memory.memory_store import MemoryStore
from bethink.policy import LabelChange
from bethink.readers.conversations import log_format, open_log, with_subagents
from bethink.store.database import Transaction
from bethink.store.tables import session_logs, sessions
from bethink.store.tables.exposure import Exposure
from bethink.store.tables.sessions import SessionRow, StoredLabelChange

# Raise it when a log yields other labels than before. Each is then read again.
_VERSION = 2


def read_to_end(store: MemoryStore, session: SessionRow, logs: list[str], places: Mapping[str, Labels]) -> bool:
    """Raise the session's label to what its logs show. False if one of them is there but cannot be read."""
    is_complete = True
    for path in dict.fromkeys(each for log in map(Path, logs) for each in with_subagents(log)):
        try:
            _read(store, session, path, places)
        except FileNotFoundError:
            continue  # not written yet, or deleted by the harness
        except (OSError, UnreadableFileError):
            is_complete = False
    return is_complete


def _read(store: MemoryStore, session: SessionRow, path: Path, places: Mapping[str, Labels]) -> None:
    catalog, config = store.catalog, store.config
    if path.exists() and not path.is_file():
        raise UnreadableFileError("not a file")
    if not (its_format := log_format(path, config.limits)):
        return
    with catalog.read() as db:
        resume_at = session_logs.cursors(db, catalog.machine, session.id).get(str(path), "")
    saved: dict[str, Any] = json.loads(resume_at or "{}")
    known, ancestors = set(saved.get("ancestors", ())), set[str]()
    policy = passage_id(config.trust, its_format, _VERSION)
    if saved.get("policy") != policy:
        saved = {}
    log = open_log(path, its_format, saved.get("log", {"only": session.name}), config.limits)
    recollection = Recollection(saved.get("recollection", {}))
    drafter = Drafter(config, places, recollection, os.path.getmtime(path), labels_only=True)
    steps: list[tuple[float, Step]] = []
    for record in log.records():
        if record and _is_part_of(record.conversation, session) and (draft := drafter.draft(record)):
            moment = min(draft.time, time.time())
            steps += [(moment, step) for step in draft.steps]
            ancestors |= _ancestors(draft.conversation, session)
    cursor = {"policy": policy, "log": log.cursor(), "recollection": recollection.saved()}
    reached = json.dumps(cursor | {"ancestors": sorted(known | ancestors)})
    if reached == resume_at and not steps:
        return
    with catalog.write() as db:
        _raise(db, store, session, steps)
        for name in sorted(ancestors - known):
            _inherit(db, session, name)
        _note_writes(db, catalog.machine, session, steps)
        session_logs.save(db, catalog.machine, session.id, str(path), reached)


def _raise(db: Transaction, store: MemoryStore, session: SessionRow, steps: Sequence[tuple[float, Step]]) -> None:
    @cache
    def rises_by(step: LabelChange | Recalled) -> list[StoredLabelChange]:
        if isinstance(step, Recalled):
            return recalled.rises_by(db, step)
        return list(reads.rises_by(db, store.catalog.machine, store.root, step))

    read = [(moment, step) for moment, step in steps if isinstance(step, LabelChange | Recalled)]
    sessions.raise_label(
        db, session.id, *(replace(rise, time=moment) for moment, step in read for rise in rises_by(step))
    )


def _note_writes(db: Transaction, machine: str, session: SessionRow, steps: Sequence[tuple[float, Step]]) -> None:
    exposure, writes, latest = Exposure(db, session.id), LoggedWrites(db, machine), -math.inf
    for moment, step in steps:
        latest = max(latest, moment)  # The clock may have gone back.
        if isinstance(step, Writes | Finished):
            writes.note(step, session.id, moment, exposure.by(latest))
    writes.sweep()


def _ancestors(conversation: Conversation, session: SessionRow) -> set[str]:
    """A fork's log names the session before it as its parent, or repeats that one's records under the old id."""
    if conversation.is_subagent and conversation.name != session.name:
        return set()
    return {conversation.name, conversation.parent} - {"", session.name}


def _inherit(db: Transaction, session: SessionRow, ancestor: str) -> None:
    """All that it has read by now: copied records keep their old times, so a log does not show when it was forked."""
    if stored := sessions.find(db, session.harness, ancestor):
        passed = sessions.passed_on(stored.id, sessions.rises(db, stored.id), session.id, "its parent")
        sessions.raise_label(db, session.id, *passed)


def _is_part_of(conversation: Conversation, session: SessionRow) -> bool:
    is_its_subagent = conversation.is_subagent and conversation.parent == session.name
    return named(conversation.harness).sessions.one_a_log or conversation.name == session.name or is_its_subagent
