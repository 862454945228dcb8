"""Reads a live session's logs for their labels alone: a hook can be missed, and a log need not be indexed."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bethink.config import Config
from bethink.core.errors import UnreadableFileError
from bethink.core.records import passage_id
from bethink.core.trust import Labels
from bethink.harnesses.logs.events import Conversation
from bethink.harnesses.registry import named
from bethink.ingest.conversations.drafts import Drafter
from bethink.ingest.conversations.recollection import Recollection
from bethink.policy import LabelChange
from bethink.readers.conversations import log_format, open_log, with_subagents
from bethink.store.catalog import Catalog
from bethink.store.database import Transaction
from bethink.store.tables import session_logs, sessions
from bethink.store.tables.sessions import SessionRow, StoredLabelChange


def read_to_end(
    catalog: Catalog, config: Config, session: SessionRow, logs: list[str], places: Mapping[str, Labels]
) -> bool:
    """Raise the session's label to what its logs show. False if one of them is there but cannot be read."""
    is_complete = True
    for path in dict.fromkeys(each for log in map(Path, logs) for each in with_subagents(log)):
        try:
            _read(catalog, config, session, path, places)
        except FileNotFoundError:
            continue  # not written yet, or deleted by the harness
        except (OSError, UnreadableFileError):
            is_complete = False
    return is_complete


def _read(catalog: Catalog, config: Config, session: SessionRow, path: Path, places: Mapping[str, Labels]) -> None:
    if path.exists() and not path.is_file():
        raise UnreadableFileError("not a file")
    if not (its_format := log_format(path, config.limits)):
        return
    with catalog.read() as db:
        resume_at = session_logs.cursors(db, catalog.machine, session.id).get(str(path), "")
    saved: dict[str, Any] = json.loads(resume_at or "{}")
    known, ancestors = set(saved.get("ancestors", ())), set[str]()
    policy = passage_id(config.trust, its_format)
    if saved.get("policy") != policy:
        saved = {}
    log = open_log(path, its_format, saved.get("log", {}), config.limits)
    recollection = Recollection(saved.get("recollection", {}))
    drafter = Drafter(config, places, recollection, os.path.getmtime(path), labels_only=True)
    rises: list[StoredLabelChange] = []
    for record in log.records():
        if record and _is_part_of(record.conversation, session) and (draft := drafter.draft(record)):
            moment = min(draft.time, time.time())
            for rise in (StoredLabelChange(moment, *each[:2]) for each in draft.steps if isinstance(each, LabelChange)):
                if not sessions.adds_nothing(rise, rises):
                    rises.append(rise)
            ancestors |= _ancestors(draft.conversation, session)
    cursor = {"policy": policy, "log": log.cursor(), "recollection": recollection.saved()}
    reached = json.dumps(cursor | {"ancestors": sorted(known | ancestors)})
    if reached == resume_at and not rises:
        return
    with catalog.write() as db:
        for rise in rises:
            sessions.raise_label(db, session.id, rise)
        for name in sorted(ancestors - known):
            _inherit(db, session, name)
        session_logs.save(db, catalog.machine, session.id, str(path), reached)


def _ancestors(conversation: Conversation, session: SessionRow) -> set[str]:
    """A fork's log names the session before it as its parent, or repeats that one's records under the old id."""
    if conversation.is_subagent and conversation.name != session.name:
        return set()
    return {conversation.name, conversation.parent} - {"", session.name}


def _inherit(db: Transaction, session: SessionRow, ancestor: str) -> None:
    """All that it has read by now: copied records keep their old times, so a log does not show when it was forked."""
    if stored := sessions.find(db, session.harness, ancestor):
        for rise in sessions.rises(db, stored.id):
            sessions.raise_label(db, session.id, StoredLabelChange(rise.time, rise.labels, f"its parent: {rise.cause}"))


def _is_part_of(conversation: Conversation, session: SessionRow) -> bool:
    is_its_subagent = conversation.is_subagent and conversation.parent == session.name
    return named(conversation.harness).sessions.one_a_log or conversation.name == session.name or is_its_subagent
