"""An agent's view of a workspace: the facade that `Engine.session` gives."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from bethink.api.operations import SessionCalls
from bethink.api.types.apps import MessagesAdded, TurnContext
from bethink.api.types.injection import Injection
from bethink.api.types.recall import Shown
from bethink.core.projects import Project, is_catch_all
from bethink.core.trust import Audience, Labels
from bethink.gate import hand_over
from bethink.memory.session import Caller, LabelledSession
from bethink.recall.request import Request
from bethink.shared_calls import Shared
from bethink.store.tables import deliveries, sessions
from bethink.workspace.folder import StrPath


class Session(Shared, LabelledSession, SessionCalls):
    """Every call raises the session's label before it hands labelled text over."""

    def __init__(self, engine: Shared, caller: Caller) -> None:
        """Use `Engine.session`."""
        super().__init__(engine._store, caller)
        self._gate, self._recaller, self._answerer = engine._gate, engine._recaller, engine._answerer
        self._logged_as = self.id

    def _inject(self, prompt: str, project: StrPath | None, seconds: float | None) -> Injection:
        from bethink.injection.injector import Injector

        return Injector(self._store, self, self._recaller).inject(prompt, project, seconds)

    def _show(self, id: str, around: int) -> Shown:
        """To open a line that it was given is the sign that the line was of use."""
        shown = super()._show(id, around)
        with self._store.catalog.read() as db:
            stored = sessions.find(db, self.harness, self.id)
            is_news = stored and deliveries.is_unopened(db, stored.id, id)
        if stored and is_news:
            with self._store.catalog.write() as db:
                deliveries.mark_opened(db, stored.id, id)
        return shown

    def _add_messages(self, messages: object, safe_tools: object, strict: bool) -> MessagesAdded:
        from bethink.apps.messages import add_messages

        return add_messages(self, messages, safe_tools, strict)

    def _context(self, prompt: str, max_characters: int, in_view: int) -> TurnContext:
        from bethink.apps.context import turn_context

        return turn_context(self, self._recaller, partial(hand_over, self), prompt, max_characters, in_view)

    def _catch_up(self) -> None:
        self._gate.record_missed_hooks()

    def _take_audience(self, options: dict[str, Any]) -> Audience:
        return self._audience(options.pop("include_untrusted", False))

    def _with_asker(self, request: Request) -> Request:
        with self._store.catalog.read() as db:
            home = self._project(db)
            return replace(request, home=Project() if is_catch_all(home.key) else home, own_notes=self._own_notes(db))

    def _label_of_questions(self) -> Labels:
        return self.label
