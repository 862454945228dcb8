"""The conversations in the catalog, each with the command that resumes it."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence

from bethink.api.types.sessions import SessionSummary
from bethink.core.errors import InvalidRequestError
from bethink.core.projects import ALL
from bethink.core.trust import Sensitivity
from bethink.harnesses.registry import name_meant_by, named
from bethink.ingest.conversations.projects import matches_folder
from bethink.store.database import Transaction
from bethink.store.tables import marks, passages, projects, sessions, sources, turns
from bethink.store.tables.sessions import SessionRow

_ADDRESSES = {"chatgpt": "https://chatgpt.com/c/{}", "claude-ai": "https://claude.ai/chat/{}"}
# An id comes from a log. One of any other shape could pass for an option, or leave its place in an address.
_PLAIN_ID = re.compile(r"[A-Za-z0-9][\w.:-]*", re.ASCII)
_TITLE_CHARACTERS = 80


def list_sessions(
    db: Transaction,
    *,
    limit: int | None = None,
    harness: str | None = None,
    project: str | None = None,
    subagents: bool = False,
    clearance: Sensitivity = Sensitivity.SECRET,
    trusted_only: bool = False,
) -> list[SessionSummary]:
    """The latest first. `project` is a folder, a name, a remote or a glob."""
    if limit is not None and (type(limit) is not int or limit < 1):
        raise InvalidRequestError(f"limit must be at least 1, and a whole number, not {limit!r:.80}")
    for name, value in (("harness", harness), ("project", project)):
        if not isinstance(value, str | None):
            raise InvalidRequestError(f"{name} must be text, not {value!r:.80}")
    project = None if project in ALL else project
    folders = {folder for each in projects.all_named(db, project or "") for folder in each.folders}
    meant = harness and name_meant_by(harness)
    listed: list[SessionSummary] = []
    for thread in turns.latest_first(db):
        (session,) = sessions.by_ids(db, [thread.session_id]).values()
        if (harness is not None and session.harness not in (harness, meant)) or (session.is_subagent and not subagents):
            continue
        summary = _summary(db, session, thread)
        is_readable = summary.labels.sensitivity <= clearance and not (trusted_only and summary.labels.untrusted)
        if is_readable and (
            not project or summary.project in folders or matches_folder(summary.project or "", [project])
        ):
            listed.append(summary)
            if len(listed) == limit:
                break
    return listed


def summaries_of(db: Transaction, session_ids: Sequence[int]) -> dict[int, SessionSummary]:
    """Of those that have turns."""
    known = sessions.by_ids(db, session_ids)
    return {each.session_id: _summary(db, known[each.session_id], each) for each in turns.summaries(db, session_ids)}


def _summary(db: Transaction, session: SessionRow, thread: turns.ThreadSummary) -> SessionSummary:
    (opening,) = passages.by_rows(db, [thread.first_owner_row or thread.first_row]).values()
    (source,) = sources.by_ids(db, [opening.source_id or 0]).values()
    parent = sessions.by_ids(db, [session.parent_id or 0]).get(session.parent_id or 0)
    mark = marks.of_session(db, session.id)
    title = session.title or " ".join(opening.text.split())
    return SessionSummary(
        session=session.name,
        harness=session.harness,
        title=title if len(title) <= _TITLE_CHARACTERS else title[: _TITLE_CHARACTERS - 1] + "…",
        project=opening.project,
        started_at=thread.first_time,
        ended_at=thread.last_time,
        turns=thread.turns,
        labels=thread.labels | sessions.label(db, session.id),
        causes=tuple(dict.fromkeys(rise.cause for rise in sessions.rises(db, session.id))),
        parent=parent.name if parent and parent.name != session.name else None,
        is_subagent=session.is_subagent,
        path=source.path,
        resume=_resume(parent if parent and session.is_subagent else session, source.path),
        status=mark.status if mark else None,
        reason=mark.reason if mark else None,
    )


def _resume(session: SessionRow, log: str) -> str | None:
    """A log that was kept apart may name any session and any folder, so it gets no command."""
    if session.scope or not _PLAIN_ID.fullmatch(session.name):
        return None
    if session.harness in _ADDRESSES:
        return _ADDRESSES[session.harness].format(session.name)
    its = named(session.harness).sessions
    if not its.resume or not os.path.exists(log):
        return None
    command = its.resume.format(shlex.quote(session.name))
    if os.path.isabs(session.folder) and session.folder.isprintable() and its.resumes_in_folder:
        return f"cd {shlex.quote(session.folder)} && {command}"
    return command
