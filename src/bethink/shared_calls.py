"""The operations that an engine and a session both perform."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from bethink.api.listing import first
from bethink.api.operations import SharedCalls
from bethink.api.rows import Operation
from bethink.api.types.answer import Answer, AnswerEvent, AnswerFinished
from bethink.api.types.briefing import Briefing, FileHistory
from bethink.api.types.recall import Recall, RecallEvent, Shown
from bethink.api.types.sessions import SessionSummary
from bethink.core.errors import InvalidRequestError
from bethink.core.trust import OWNER, Audience, Labels
from bethink.gate import Gate, hand_over
from bethink.memory import recall_log
from bethink.memory.memory_store import MemoryStore
from bethink.memory.session import LabelledSession
from bethink.readers.decoding import storable
from bethink.recall.request import Request
from bethink.store.search.filters import Filter, with_projects
from bethink.workspace.folder import StrPath
from bethink.workspace.paths import from_here

if TYPE_CHECKING:
    from bethink.answer.answerer import Answerer
    from bethink.briefing.briefer import Briefer
    from bethink.recall.recaller import Recaller


class Shared(SharedCalls):
    """As written here the caller is the owner. A session overrides the last three methods."""

    _store: MemoryStore
    _gate: Gate
    _recaller: Callable[[], Recaller]
    _answerer: Callable[[], Answerer]
    _logged_as: str | None = None

    def _perform(self, operation: Operation, arguments: dict[str, Any]) -> Any:
        return self._gate.run(self, operation, arguments)

    def _recall(self, query: str, **options: Any) -> Recall:
        audience = self._take_audience(options)
        return self._search(audience, Request.parse(query, options, self._store.config.limits))

    def _recall_stream(self, query: str, **options: Any) -> Iterator[RecallEvent]:
        audience = self._take_audience(options)
        request = Request.parse(query, options, self._store.config.limits)
        yield RecallEvent("keyword", self._search(audience, replace(request, rerank=False), keyword_only=True))
        yield RecallEvent("final", self._search(audience, request))

    def _show(self, id: str, around: int) -> Shown:
        return self._recaller().show(id, around, self._take_audience({}), self._with_asker(Request(id)).home)

    def _ask(self, question: str, **options: Any) -> Answer:
        return next(each.answer for each in self._ask_stream(question, **options) if isinstance(each, AnswerFinished))

    def _ask_stream(self, question: str, **options: Any) -> Iterator[AnswerEvent]:
        audience = self._take_audience(options)

        def search(request: Request) -> Recall:
            """An answer draws only on what still holds."""
            return self._search(audience, replace(request, filter=replace(request.filter, current_only=True)))

        return self._answerer().stream(question, options, search, self._label_of_questions())

    def _sessions(self, limit: int | None, **wanted: Any) -> list[SessionSummary]:
        from bethink.ingest.conversations import list_sessions
        from bethink.store.search.known_names import about_unknown_names

        if limit is not None and (type(limit) is not int or limit < 1):
            raise InvalidRequestError(f"limit must be a whole number of at least 1, not {limit!r:.80}")
        audience = self._take_audience(wanted)
        if isinstance(project := wanted["project"], str | os.PathLike):
            wanted["project"] = from_here(storable(os.fsdecode(project)))
        with self._store.catalog.read() as db:
            wanted |= {"clearance": audience.clearance, "trusted_only": not audience.reads_untrusted}
            found = list_sessions(db, limit=limit and limit + 1, **wanted)
            named = Filter(project=(wanted["project"],) if wanted["project"] and not found else ())
            gaps = list(about_unknown_names(db, with_projects(db, named), audience))
        return first(found, limit, gaps)

    def _brief(self, project: StrPath | None, branch: str | None) -> Briefing:
        return self._briefer().brief(project, branch)

    def _handoff(self, session: str, harness: str | None) -> Briefing:
        return self._briefer().handoff(session, harness)

    def _why(self, path: StrPath, project: StrPath | None, limit: int) -> FileHistory:
        return self._briefer().why(path, project, limit)

    def _briefer(self) -> Briefer:
        from bethink.briefing.briefer import Briefer

        return Briefer(self._store, self if isinstance(self, LabelledSession) else None)

    def _search(self, audience: Audience, request: Request, *, keyword_only: bool = False) -> Recall:
        is_agent = self._role == "agent"
        request = replace(request, syntax=False) if is_agent else request  # No operator of an agent's is ever parsed.
        found = self._recaller().recall(
            self._with_asker(request), audience, self._label_of_questions(), keyword_only=keyword_only
        )
        hand_over(self, found)  # An answer draws on hits that it does not list.
        if is_agent or not keyword_only:  # An agent may stop reading after the first stage.
            recall_log.append(self._store.root, self._logged_as, found, self._store.config.recall)
        return found

    def _take_audience(self, options: dict[str, Any]) -> Audience:
        """What the caller may be given. The options that bear on it are taken out."""
        return OWNER

    def _with_asker(self, request: Request) -> Request:
        return request

    def _label_of_questions(self) -> Labels:
        return Labels()
