"""Chooses a prompt's memories, and records that its session has them."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from bethink.errors import InvalidRequestError, NotFoundError
from bethink.ingest.conversations.projects import project_of
from bethink.injection import lines, recap
from bethink.injection.queries import queries_for
from bethink.injection.result import Injection, Stage
from bethink.memory import inputs, recall_log
from bethink.memory.desk import Desk
from bethink.memory.session import ANONYMOUS, LabelledSession
from bethink.recall.dates import dates_in
from bethink.recall.recaller import Recaller
from bethink.recall.render import origin
from bethink.recall.response import Hit, Recall
from bethink.records import KINDS
from bethink.store import context, recent_turns, sessions
from bethink.store.filters import Filter
from bethink.trust import Audience
from bethink.workspace import StrPath

_WRITTEN = Filter(kind=tuple(kind for kind in KINDS if kind != "turn"), trusted_only=True)
_LONGEST_PATH = 4096
_LONGEST_WAIT = 3600

_Found = tuple[Stage, list[Hit]]


class Injector:
    """Serves one session."""

    def __init__(self, desk: Desk, session: LabelledSession, recaller: Callable[[], Recaller]) -> None:
        self._desk = desk
        self._session = session
        self._recaller = recaller
        self._config = desk.config.injection

    def inject(self, prompt: object, project: StrPath | None, seconds: float | None) -> Injection:
        if not isinstance(prompt, str):
            raise InvalidRequestError(f"the prompt must be text, not {type(prompt).__name__}")
        if seconds is not None and (type(seconds) not in (int, float) or not abs(seconds) <= _LONGEST_WAIT):
            raise InvalidRequestError(f"seconds must be a number up to {_LONGEST_WAIT}, not {seconds!r:.80}")
        folder = os.fspath(project) if isinstance(project, os.PathLike) else project
        folder = "" if folder in (None, "") else inputs.name(folder, "project", _LONGEST_PATH)
        if not self._config.enabled:
            return Injection("disabled")
        queries = queries_for(prompt, self._desk.config.limits.query_characters)
        seconds = self._config.deadline_seconds if seconds is None else seconds
        # A search that is too late runs on, which warms the model, but nothing of it counts as given.
        worker = ThreadPoolExecutor(1, "bethink-injection")
        work = worker.submit(self._choose, queries, folder, time.monotonic() + seconds)
        worker.shutdown(wait=False)
        try:
            return work.result(seconds)
        except TimeoutError:
            return Injection("timeout")

    def _choose(self, queries: list[str], folder: str, deadline: float) -> Injection:
        query, stage, hits = self._search(queries, folder)
        distinct = [hit for at, hit in enumerate(hits) if all(hit.content != other.content for other in hits[:at])]
        hits = lines.fitting(distinct, self._config.max_characters)
        if not (hits and (hits := self._hand_over(hits, deadline))):
            return Injection()
        recall_log.append(self._desk.root, self._session.id, Recall(query, "hybrid", tuple(hits), ""), injected=stage)
        return Injection(stage, lines.rendered(hits, self._config.max_characters), tuple(hits))

    def _search(self, queries: list[str], folder: str) -> tuple[str, Stage, list[Hit]]:
        with self._desk.reading() as db:
            stored = sessions.find(db, self._session.harness, self._session.id)
            own = tuple(context.own_rows(db, stored, time.time())) if stored else ()
            given = context.given_ids(db, stored) if stored else set()
        project = project_of(os.path.expanduser(folder or (stored.folder if stored else ""))) or ""
        spoken = Filter(kind=("turn",), trusted_only=True, turns_of=None if self._config.all_projects else project)
        written, spoken = replace(_WRITTEN, without=own), replace(spoken, without=own)
        for query in queries:
            for stage, hits in self._stages(query, written, spoken, project, given):
                if hits:
                    return query, stage, hits
        return "", "none", []

    def _stages(self, query: str, written: Filter, spoken: Filter, project: str, given: set[str]) -> Iterator[_Found]:
        search = self._recaller().confident(query, self._session.clearance)
        found = search(written, self._config.max_lines, given)
        yield found.method, found.primary

        dates = dates_in(query, time.time())
        start, end = dates.periods[0] if dates.periods else (-math.inf, math.inf)
        then = replace(spoken, since=start if start > -math.inf else None, until=end if end < math.inf else None)
        if recap.asks_for_recap(query, dates):
            yield "temporal-fallback", [hit for hit in self._recap(then, project) if hit.id not in given]
            return  # With no subject, a search would only find the same question being asked before.
        # Recall looks into a time that the prompt names, and prefers what was said then.
        hits = search(spoken, self._config.max_lines, given).primary
        is_from_then = dates.periods and hits and start <= hits[0].created_at.timestamp() < end
        yield "temporal-fallback" if is_from_then else "transcript-fallback", hits

    def _recap(self, spoken: Filter, project: str) -> Iterator[Hit]:
        """The project's own conversations come before any others."""
        audience, ids = Audience(self._session.clearance, reads_untrusted=False), []
        with self._desk.catalog.read() as db:
            for wanted in [replace(spoken, project=(project,)), spoken] if project else [spoken]:
                conversations = recent_turns.by_session(db, wanted, audience.clearance)
                if ids := recap.landmarks(conversations, self._config.max_lines):
                    break
        for each in ids:
            try:
                hit = self._recaller().show(each, 0, audience).hit
            except NotFoundError:
                continue  # forgotten a moment ago
            if not hit.labels.untrusted:
                yield hit

    def _hand_over(self, hits: list[Hit], deadline: float) -> list[Hit]:
        session = self._session
        _check(deadline)
        for labels, hit in {hit.labels: hit for hit in reversed(hits)}.items():
            session.taint(f"was given {hit.id} ({origin(hit)})", labels)
        with self._desk.catalog.write() as db:
            _check(deadline)  # Another writer may have kept this one waiting.
            stored = sessions.find_or_create(db, session.harness, session.id)
            given = context.given_ids(db, stored)  # Another prompt may have been quicker.
            hits = [hit for hit in hits if hit.id not in given]
            if session.id != ANONYMOUS:  # What one such caller was given, the next has not seen.
                context.give(db, stored, [hit.id for hit in hits])
        return hits


def _check(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise TimeoutError
