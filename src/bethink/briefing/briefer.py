"""Answers the calls of one caller. The owner's are answered as an agent's, since their text is pasted to agents."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from bethink.api.render import one_line
from bethink.api.types.briefing import Briefing, FileHistory
from bethink.briefing import carrying, remedies, start
from bethink.briefing.file_history import Historian
from bethink.briefing.past import Past
from bethink.briefing.sheet import Line, fitted
from bethink.core.checkouts import branch_at
from bethink.core.errors import InvalidRequestError, NotFoundError
from bethink.core.projects import ALL, Project
from bethink.core.trust import Audience, Sensitivity
from bethink.memory import inputs
from bethink.memory.memory_store import MemoryStore
from bethink.memory.session import LabelledSession
from bethink.readers.decoding import storable
from bethink.store.database import Transaction
from bethink.store.search.filters import Filter, with_projects
from bethink.store.search.known_names import about_unknown_names
from bethink.store.tables import context, deliveries, mutes, past_work, projects, session_prefixes, sessions
from bethink.store.tables.sessions import SessionRow
from bethink.workspace.folder import StrPath
from bethink.workspace.paths import current_folder, from_here
from bethink.workspace.space_records import record_of

BRIEFING_CHARACTERS = 1500
HANDOFF_CHARACTERS = 6000
_LONGEST_PATH = 4096
_MOST_SESSIONS = 100


class _EveryProject(Project):
    def has_turn(self, project: str | None) -> bool:
        return True

    def is_given(self, only_in: str | None) -> bool:
        return True


class Briefer:
    """`asker` is None for the owner."""

    def __init__(self, store: MemoryStore, asker: LabelledSession | None = None, *, unasked: bool = False) -> None:
        self._catalog = store.catalog
        self._asker = asker
        # A space's user is elsewhere, so the folder in which this process runs means nothing.
        self._is_here = record_of(store.root) is None
        clearance = Sensitivity.parse(store.config.trust.agent_clearance)
        # Secret text would make every session secret from its start.
        self._clearance = min(clearance, Sensitivity.PRIVATE) if unasked else clearance

    def brief(
        self, project: StrPath | None, branch: str | None = None, *, room: int = BRIEFING_CHARACTERS, news: bool = False
    ) -> Briefing:
        """With `news`, only the sessions that went on after the asker's last turn, and no notes that it has."""
        branch = None if branch is None else inputs.name(branch, "branch")
        with self._past(project) as (past, own, folder):
            if (
                own
                and own.epoch
                and not news
                and (lines := list(carrying.owner_lines(past, past.session(own.id), 300)))
            ):
                heading = Line("What the owner asked and decided in this session before it was compacted, in order:")
                notes = (each for each in start.note_lines(past) if each.rank < 2)
                return fitted([heading, *lines, *notes, Line(start.HOW_TO_SEARCH)], "your briefing", room)
            gaps = self._about_unknown(past.db, project)
            since = (news and own and past_work.last_time(past.db, own.id, past.clearance)) or 0.0
            given = context.given_ids(past.db, own) if news and own else set()
            lines = [each for each in start.note_lines(past) if given.isdisjoint(s.first.id for s in each.quotes)]
            lines += start.session_lines(past, branch or branch_at(folder), [own.id] if own else [], since)
            found = fitted([*lines, Line(start.HOW_TO_SEARCH)], "your briefing", room) if lines else Briefing()
            return replace(found, gaps=gaps)

    def handoff(self, name: str, harness: str | None) -> Briefing:
        name = inputs.name(name, "a session's id")
        harness = None if harness is None else inputs.name(harness, "the harness")
        with self._catalog.read() as db:
            meant = sessions.named(db, session_prefixes.completed(db, name, harness, self._clearance))
            ends = {each: past_work.last_time(db, each.id, self._clearance) for each in meant}
            found = {each: time for each, time in ends.items() if time is not None and harness in (None, each.harness)}
            if not found:
                raise NotFoundError(f"no conversation is called {name!r:.80}: `bethink sessions` lists them")
            if len(harnesses := sorted({each.harness for each in found})) > 1:
                raise InvalidRequestError(
                    f"{' and '.join(harnesses)} each have a session {name!r:.80}: name the harness"
                )
            row = max(found, key=lambda each: (not each.scope, found[each]))
            past = Past(db, projects.of_session(db, row.id), self._clearance)
            lines = [*carrying.handoff_lines(past, past.session(row.id), found[row]), Line(start.HOW_TO_SEARCH)]
            return fitted(lines, "work that is handed over to you", HANDOFF_CHARACTERS)

    def why(self, path: StrPath, project: StrPath | None, limit: int) -> FileHistory:
        if type(limit) is not int or not 1 <= limit <= _MOST_SESSIONS:
            raise InvalidRequestError(f"limit must be a whole number from 1 to {_MOST_SESSIONS}, not {limit!r:.80}")
        path = _path(path, "path")
        with self._past(project, as_history=True) as (past, _, folder):
            if gaps := self._about_unknown(past.db, project):
                return FileHistory(path, (), 0, f"No known session changed {one_line(path)} there.", gaps=gaps)
            return Historian(past, path, folder or os.sep).history(limit)

    def advice(self, folder: str, failure: remedies.Failure) -> Briefing:
        """One line, if an earlier session got past this error and the asker has not been told."""
        marks = failure.marks
        with self._past(folder or None) as (past, own, _):
            if own and _was_told(past.db, own, marks):
                return Briefing()
            found = remedies.advice_for(past, failure, [own.id] if own else [])
        if not (found.text and self._asker):
            return Briefing()
        with self._catalog.write() as db:
            own = sessions.find_or_create(db, self._asker.harness, self._asker.id)
            if _was_told(db, own, marks):  # by a call that failed at the same time
                return Briefing()
            past_work.tell(db, own.id, marks)
            context.give(db, own, found.quoted)
            deliveries.record(db, own.id, "remedy", found.text, found.quoted)
        return found

    def _about_unknown(self, db: Transaction, project: StrPath | None) -> tuple[str, ...]:
        """A name may be mistyped, whereas a folder may just be new."""
        name = os.path.expanduser(project or "")
        if not name or name in ALL or os.path.isabs(name) or self._is_folder(name):
            return ()
        wanted = with_projects(db, Filter(project=(storable(name),)))
        return tuple(about_unknown_names(db, wanted, Audience(self._clearance, reads_untrusted=False)))

    @contextmanager
    def _past(
        self, project: StrPath | None, *, as_history: bool = False
    ) -> Iterator[tuple[Past, SessionRow | None, str]]:
        """With the asker and the folder. Unless that is given, it is the asker's own or the owner's current one."""
        named = "" if project is None else os.path.expanduser(_path(project, "project"))
        with self._catalog.read() as db:
            own = sessions.find(db, self._asker.harness, self._asker.id) if self._asker else None
            muted = set() if as_history else mutes.covered(db)
            if named in ALL:
                yield Past(db, _EveryProject(), self._clearance, as_history=as_history, muted=muted), own, ""
                return
            folder = named or (self._asker._folder(db) if self._asker else current_folder() * self._is_here)
            found = projects.find(db, os.path.abspath(folder) if self._is_folder(folder) else folder)
            if folder and not (os.path.isabs(folder) or self._is_folder(folder)):  # a project's name
                folder = next(filter(self._is_folder, sorted(found.folders)), min(found.folders, default=folder))
            past = Past(db, found, self._clearance, as_history=as_history, muted=muted)
            yield (
                past,
                own,
                os.path.abspath(folder) if folder and (self._is_here or self._is_folder(folder)) else folder,
            )

    def _is_folder(self, name: str) -> bool:
        return (self._is_here or os.path.isabs(from_here(name))) and os.path.isdir(name)


def _was_told(db: Transaction, session: SessionRow, marks: list[int]) -> bool:
    return 2 * len(past_work.told_marks(db, session.id).intersection(marks)) >= len(marks)


def _path(given: object, what: str) -> str:
    return inputs.name(os.fspath(given) if isinstance(given, os.PathLike) else given, what, _LONGEST_PATH)
