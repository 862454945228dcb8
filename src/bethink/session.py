"""An agent's view of a workspace: the facade that `Engine.session` gives."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Unpack

from bethink.api.options import RecallOptions
from bethink.api.types.injection import Injection
from bethink.api.types.recall import Hit, Recall, Shown
from bethink.errors import InvalidRequestError
from bethink.memory import recall_log
from bethink.memory.desk import Desk
from bethink.memory.session import Caller, LabelledSession
from bethink.recall.request import Request
from bethink.workspace import StrPath

if TYPE_CHECKING:
    from bethink.answer.answerer import Answerer
    from bethink.api.types.answer import Answer, AnswerEvent
    from bethink.api.types.sessions import SessionSummary
    from bethink.recall.recaller import Recaller


class Session(LabelledSession):
    """Every call raises the session's label before it hands labelled text over."""

    def __init__(
        self, desk: Desk, caller: Caller, recaller: Callable[[], Recaller], answerer: Callable[[], Answerer]
    ) -> None:
        """Use `Engine.session`."""
        super().__init__(desk, caller)
        self._recaller = recaller
        self._answerer = answerer

    def recall(
        self, query: str, limit: int | None = None, *, include_untrusted: bool = False, **options: Unpack[RecallOptions]
    ) -> Recall:
        """Search within the clearance. A clean session gets untrusted hits only if it asks, and they taint it."""
        request = Request.parse(query, {"limit": limit, **options}, self._desk.config.limits)
        return self._recall(request, include_untrusted)

    def show(self, id: str, *, around: int = 1) -> Shown:
        """A hit's whole passage, with its neighbours. An untrusted one taints the session."""
        self._desk.refresh()
        shown = self._recaller().show(id, around, self._audience(False))
        self._receive(shown.hits, "was shown")
        return shown

    def ask(
        self,
        question: str,
        limit: int | None = None,
        *,
        include_untrusted: bool = False,
        **options: Unpack[RecallOptions],
    ) -> Answer:
        """An answer from what `recall` would give it, with citations."""
        recall = partial(self._recall, include_untrusted=include_untrusted)
        return self._answerer().ask(question, {"limit": limit, **options}, recall, self.label)

    def ask_stream(
        self,
        question: str,
        limit: int | None = None,
        *,
        include_untrusted: bool = False,
        **options: Unpack[RecallOptions],
    ) -> Iterator[AnswerEvent]:
        recall = partial(self._recall, include_untrusted=include_untrusted)
        return self._answerer().stream(question, {"limit": limit, **options}, recall, self.label)

    def inject(self, prompt: str, project: StrPath | None = None, *, seconds: float | None = None) -> Injection:
        """The few memories that a prompt should be given unasked, if any. `project` is the session's folder.

        After `seconds`, or else the configured deadline, it gives up and gives nothing.
        """
        from bethink.injection.injector import Injector

        return Injector(self._desk, self, self._recaller).inject(prompt, project, seconds)

    def sessions(
        self,
        *,
        limit: int = 20,
        harness: str | None = None,
        project: str | None = None,
        subagents: bool = False,
        include_untrusted: bool = False,
    ) -> list[SessionSummary]:
        """The conversations within its clearance, the latest first. Untrusted ones are listed as hits would be."""
        from bethink.ingest.conversations import list_sessions

        if type(limit) is not int or limit < 1:
            raise InvalidRequestError(f"limit must be a whole number of at least 1, not {limit!r:.80}")
        audience = self._audience(include_untrusted)
        with self._desk.reading() as db:
            found = list_sessions(db, harness=harness, project=project, subagents=subagents, clearance=self.clearance)
        listed = [each for each in found if audience.reads_untrusted or not each.labels.untrusted][:limit]
        for labels, name in {each.labels: each.session for each in listed}.items():
            self.taint(f"listed session {name}", labels)
        return listed

    def _recall(self, request: Request, include_untrusted: bool) -> Recall:
        self._desk.refresh()
        plain = replace(request, syntax=False)  # No operator in an agent's query is ever parsed.
        found = self._recaller().recall(plain, self._audience(include_untrusted))
        self._receive(found.results, "recalled")
        recall_log.append(self._desk.root, self.id, found)
        return found

    def _receive(self, hits: Sequence[Hit], verb: str) -> None:
        from bethink.api.render import origin

        for labels, hit in {hit.labels: hit for hit in reversed(hits)}.items():
            self.taint(f"{verb} {hit.id} ({origin(hit)})", labels)
