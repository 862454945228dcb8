"""Chooses a prompt's memories, and records that its session has them."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from bethink.api.render import origin
from bethink.api.types.injection import Injection, Stage
from bethink.api.types.recall import Handle, Hit, Recall
from bethink.core import turns
from bethink.core.errors import InvalidRequestError, NotFoundError
from bethink.core.kinds import KINDS, TALK
from bethink.core.projects import Project
from bethink.core.trust import Audience
from bethink.injection import lines, recap
from bethink.injection.queries import leans_on_context, queries_for, with_context
from bethink.memory import inputs, recall_log
from bethink.memory.memory_store import MemoryStore
from bethink.memory.obsolete import Obsolete
from bethink.memory.session import ANONYMOUS, LabelledSession
from bethink.recall.dates import dates_in
from bethink.recall.recaller import Recaller
from bethink.store.database import Transaction
from bethink.store.search import recent_turns
from bethink.store.search.filters import Filter
from bethink.store.tables import context, deliveries, mutes, projects, remembered, sessions
from bethink.workspace.folder import StrPath

_GIVEN = [kind for kind, traits in KINDS.items() if traits.is_injected]
_SPOKEN = tuple(kind for kind in _GIVEN if kind in TALK)
_WRITTEN = Filter(kind=tuple(kind for kind in _GIVEN if kind not in TALK), trusted_only=True, current_only=True)
_LONGEST_WAIT = 3600


class Injector:
    """Serves one session."""

    def __init__(self, store: MemoryStore, session: LabelledSession, recaller: Callable[[], Recaller]) -> None:
        self._store = store
        self._session = session
        self._recaller = recaller
        self._config = store.config.injection

    def inject(self, prompt: object, project: StrPath | None, seconds: float | None) -> Injection:
        if not isinstance(prompt, str):
            raise InvalidRequestError(f"the prompt must be text, not {type(prompt).__name__}")
        if seconds is not None and (type(seconds) not in (int, float) or not abs(seconds) <= _LONGEST_WAIT):
            raise InvalidRequestError(f"seconds must be a number up to {_LONGEST_WAIT}, not {seconds!r:.80}")
        folder = "" if project in (None, "") else inputs.folder(project)
        if not self._config.enabled:
            return Injection("disabled")
        queries = queries_for(prompt, self._store.config.limits.query_characters)
        seconds = self._config.deadline_seconds if seconds is None else seconds
        if seconds <= 0:
            return Injection("timeout")
        # A search that is too late ends its step, which warms the model, but nothing of it counts as given.
        worker = ThreadPoolExecutor(1, "bethink-injection")
        deadline = time.monotonic() + seconds

        def choose_in_turn() -> Injection:
            with self._store.catalog.turn(urgent=True):
                return self._choose(queries, folder, deadline)

        work = worker.submit(choose_in_turn)
        worker.shutdown(wait=False)
        try:
            with turns.aside(then_first=True):
                return work.result(deadline - time.monotonic())
        except TimeoutError:
            return Injection("timeout")

    def _choose(self, queries: list[str], folder: str, deadline: float) -> Injection:
        self._session._work_in(folder)
        _check(deadline)
        query, found = self._search(queries, folder, deadline)
        hits, most = found.results, self._config.max_characters
        distinct = [hit for at, hit in enumerate(hits) if all(hit.content != other.content for other in hits[:at])]
        kept, handles = lines.fitting(distinct, found.handles[: self._config.max_lines - len(distinct)], most)
        new = self._hand_over(found.engine, kept, handles, deadline) if kept or handles else Injection()
        if not new.text:
            return new
        given = Recall(query, "hybrid", new.results, "")
        recall_log.append(self._store.root, self._session.id, given, self._store.config.recall, injected=found.engine)
        return new

    def _search(self, queries: list[str], folder: str, deadline: float) -> tuple[str, Injection]:
        """The part of the prompt that found something, and what it found, with no text yet."""
        leans = len(queries) == 1 and leans_on_context(queries[0])
        with self._store.reading() as db:
            stored = sessions.find(db, self._session.harness, self._session.id)
            own = tuple(context.own_rows(db, stored, time.time())) if stored else ()
            given = mutes.covered(db).union(context.given_ids(db, stored) if stored else ())
            recent = recent_turns.latest_words(db, stored.id) if stored and leans else []
            project = projects.find(db, folder) if folder else self._session._project(db)
        # An error is never given, but it leads to its fix.
        spoken = Filter(kind=_SPOKEN, but_roles=("call", "output"), current_only=True, without=own)
        spoken = spoken if self._config.all_projects else replace(spoken, given_in=project)
        searches = [(query, query) for query in queries]
        if recent and (understood := with_context(queries[0], recent)):
            searches.insert(0, (queries[0], understood))
        for query, searched in searches:
            for found in self._stages(
                searched, replace(_WRITTEN, given_in=project or None, without=own), spoken, project, given
            ):
                if found.results or found.handles:
                    return query, found
                _check(deadline)
        return "", Injection()

    def _stages(
        self, query: str, written: Filter, spoken: Filter, project: Project, given: set[str]
    ) -> Iterator[Injection]:
        search = self._recaller().confident(query, self._session.clearance, self._session.label)
        found = search(written, self._config.max_lines, given)
        yield Injection(found.method, results=self.still_true(found.results, project))

        dates = dates_in(query, time.time())
        start, end = dates.periods[0] if dates.periods else (-math.inf, math.inf)
        then = replace(spoken, since=start if start > -math.inf else None, until=end if end < math.inf else None)
        if recap.asks_for_recap(query, dates):
            hits = self.still_true(list(self._recap(replace(then, trusted_only=True), project)), project)
            yield Injection("temporal-fallback", results=tuple(hit for hit in hits if hit.id not in given))
            return  # With no subject, a search would only find the same question being asked before.
        # Recall looks into a time that the prompt names, and prefers what was said then.
        found = search(spoken, self._config.max_lines, given)
        is_from_then = dates.periods and found.results and start <= found.results[0].created_at.timestamp() < end
        stage: Stage = "temporal-fallback" if is_from_then else "transcript-fallback"
        yield Injection(stage, results=self.still_true(found.results, project), handles=found.handles)

    def still_true(self, hits: Sequence[Hit], project: Project) -> tuple[Hit, ...]:
        if not hits:
            return ()
        with self._store.catalog.read() as db:
            obsolete = Obsolete(db, project, self._session.clearance)
            hits = [hit for hit in hits if not _asks_for_a_note_that_is_gone(db, hit)]

        def is_echo(hit: Hit) -> bool:
            if hit.kind == "note":
                return obsolete.has_twin(hit.content, hit.provenance.session, hit.created_at)
            return hit.kind in TALK and obsolete.is_repeated_by(hit.content, hit.provenance.session)

        return tuple(hit for hit in hits if not is_echo(hit))

    def _recap(self, spoken: Filter, project: Project) -> Iterator[Hit]:
        """The project's own conversations come before any others."""
        audience, ids = Audience(self._session.clearance, reads_untrusted=False), []
        with self._store.catalog.read() as db:
            for wanted in (
                [replace(spoken, project=(project.key,), projects=(project,)), spoken] if project else [spoken]
            ):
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

    def _hand_over(self, stage: Stage, hits: list[Hit], handles: list[Handle], deadline: float) -> Injection:
        """Those that the session did not have yet."""
        session = self._session
        _check(deadline)
        session._was_given({hit.id: (hit.labels, f"was given {hit.id} ({origin(hit)})") for hit in hits})
        with self._store.catalog.write_unflushed() as db:
            _check(deadline)  # Another writer may have kept this one waiting.
            stored = sessions.find_or_create(db, session.harness, session.id)
            # Another prompt may have been quicker.
            new = {hit.id for hit in hits}.union(each.id for each in handles) - context.given_ids(db, stored)
            if session.id != ANONYMOUS:  # What one such caller was given, the next has not seen.
                context.give(db, stored, sorted(new))
            if not new:
                return Injection()
            kept, named = tuple(hit for hit in hits if hit.id in new), tuple(it for it in handles if it.id in new)
            text = lines.rendered(kept, named, self._config.max_characters)
            deliveries.record(db, stored.id, "prompt", text, [hit.id for hit in kept], named)
        return Injection(stage, text, kept, named)


def _asks_for_a_note_that_is_gone(db: Transaction, hit: Hit) -> bool:
    where = hit.provenance
    speaker = sessions.find(db, where.harness or "", where.session or "") if where.role == "owner" else None
    return speaker is not None and remembered.is_taken_back(db, speaker.id, hit.content)


def _check(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise TimeoutError
