"""Reads a live session's logs for their labels alone: a hook can be missed, and a log need not be indexed."""

from __future__ import annotations

import json
import os
import time
from pathlib import Path
from typing import Any

from bethink.config import Config
from bethink.errors import UnreadableFileError
from bethink.ingest.conversations.drafts import Drafter
from bethink.ingest.holdings import Holdings
from bethink.policy import Rise
from bethink.readers.conversations import log_format, open_log
from bethink.readers.conversations.claude_code import subagent_logs
from bethink.readers.conversations.events import Conversation
from bethink.store import session_logs, sessions
from bethink.store.catalog import Catalog
from bethink.store.passages import passage_id
from bethink.store.sessions import Session, StoredRise

# In these a file is one session's, whatever earlier ids a resumed one repeats.
_ONE_SESSION_A_LOG = ("claude-code", "codex")


def read_to_end(catalog: Catalog, config: Config, session: Session, logs: list[str]) -> bool:
    """Raise the session's label to what its logs show. False if one of them is there but cannot be read."""
    is_complete = True
    for path in dict.fromkeys(each for log in map(Path, logs) for each in (log, *subagent_logs(log))):
        try:
            _read(catalog, config, session, path)
        except FileNotFoundError:
            continue  # not written yet, or deleted by the harness
        except (OSError, UnreadableFileError):
            is_complete = False
    return is_complete


def _read(catalog: Catalog, config: Config, session: Session, path: Path) -> None:
    if path.exists() and not path.is_file():
        raise UnreadableFileError("not a file")
    if not (its_format := log_format(path, config.limits)):
        return
    with catalog.read() as db:
        resume_at = session_logs.cursors(db, catalog.machine, session.id).get(str(path), "")
        places = Holdings.load(db, catalog.machine).guarded_places()
    saved: dict[str, Any] = json.loads(resume_at or "{}")
    policy = passage_id(config.trust, its_format)
    if saved.get("policy") != policy:
        saved = {}
    log = open_log(path, its_format, saved.get("log", {}), config.limits)
    drafter = Drafter(config, places, saved.get("calls", {}), os.path.getmtime(path))
    rises: list[StoredRise] = []
    parent: tuple[str, float] | None = None
    for record in log.records():
        if record and _is_part_of(record.conversation, session) and (draft := drafter.draft(record)):
            moment = min(draft.time, time.time())
            for rise in (StoredRise(moment, *step) for step in draft.steps if isinstance(step, Rise)):
                if not sessions.adds_nothing(rise, rises):
                    rises.append(rise)
            if not parent and draft.conversation.name == session.name and draft.conversation.parent:
                parent = draft.conversation.parent, moment
    reached = json.dumps({"policy": policy, "log": log.cursor(), "calls": drafter.calls})
    if reached == resume_at and not rises:
        return
    with catalog.write() as db:
        for rise in rises:
            sessions.raise_label(db, session.id, rise)
        if parent and not saved and (forked_from := sessions.find(db, session.harness, parent[0])):
            for rise in sessions.rises(db, forked_from.id):
                if rise.time <= parent[1]:
                    sessions.raise_label(
                        db, session.id, StoredRise(rise.time, rise.labels, f"its parent: {rise.cause}")
                    )
        session_logs.save(db, catalog.machine, session.id, str(path), reached)


def _is_part_of(conversation: Conversation, session: Session) -> bool:
    is_its_subagent = conversation.is_subagent and conversation.parent == session.name
    return conversation.harness in _ONE_SESSION_A_LOG or conversation.name == session.name or is_its_subagent
