"""What every operation passes: who may call, catching up before it, and a session's label after it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from bethink.api.render import origin
from bethink.api.rows import Calls, Operation
from bethink.api.types.answer import Answer, AnswerFinished, AnswerStarted, AnswerText
from bethink.api.types.apps import MessagesAdded, TurnContext
from bethink.api.types.briefing import Briefing, FileHistory
from bethink.api.types.injection import Injection
from bethink.api.types.memory import Identity, Saved
from bethink.api.types.notes import Note
from bethink.api.types.recall import Hit, Recall, RecallEvent, Shown
from bethink.api.types.sessions import SessionSummary
from bethink.core.records import entry_id
from bethink.core.trust import Labels
from bethink.memory.memory_store import MemoryStore
from bethink.store.tables import purges


class Gate:
    def __init__(
        self, store: MemoryStore, record_missed_hooks: Callable[[], None], resume_purge: Callable[[], None]
    ) -> None:
        self._store = store
        self.record_missed_hooks = record_missed_hooks
        self._resume_purge = resume_purge
        self.after: Callable[[], None] = lambda: None  # upkeep, once a call has done its work

    def run(self, caller: Calls, operation: Operation, arguments: dict[str, Any]) -> Any:
        operation.admit(caller)
        # What agents may call is brief, and comes from many at once. An answer mostly waits for a language model.
        is_brief = "agent" in operation.who and operation.name != "ask"
        with self._store.catalog.turn(urgent=operation.name == "inject") if is_brief else nullcontext():
            return self._run(caller, operation, arguments)

    def _run(self, caller: Calls, operation: Operation, arguments: dict[str, Any]) -> Any:
        if operation.catch_up == "hooks":
            self.record_missed_hooks()
        if operation.catch_up != "nothing":
            self._store.refresh()
            # What a purge has left is hidden already, so no agent is kept waiting for it.
            if caller._role == "owner" and self._has_unfinished_purge():
                self._resume_purge()
        result = getattr(caller, f"_{operation.method.__name__}")(**arguments)
        self.after()
        if operation.streams and caller._role == "agent":
            return (hand_over(caller, event) for event in result)
        return hand_over(caller, result)

    def _has_unfinished_purge(self) -> bool:
        with self._store.catalog.read() as db:
            return bool(purges.unfinished(db))


def hand_over(caller: Any, result: Any) -> Any:
    """Raise a session's label to that of the text which it is about to be given."""
    if caller._role == "agent":
        _record(caller, result)
    return result


def _record(session: Any, result: Any) -> None:
    """Passages go by their ids, so that their sources are recorded, those that are vouched for too."""
    match result:
        case Recall(results=hits) | Answer(passages=hits) | AnswerStarted(passages=hits):
            session._was_given(_of_hits(hits, "recalled"))
        case Shown():
            session._was_given(_of_hits(result.hits, "was shown"))
        case Injection():
            session._was_given(_of_hits(result.results, "was given"))
        case Briefing() | FileHistory():
            session._was_given({each: (result.labels, f"was told of {each}") for each in result.quoted})
        case RecallEvent(found=inner) | AnswerFinished(answer=inner):
            _record(session, inner)
        case [Note(), *_]:
            session._was_given({note.id: (note.labels, f"was shown note {note.id}") for note in result})
        case list():
            for each in result:
                _record(session, each)
        case SessionSummary():
            session._was_told_of(result.harness, result.session, result.labels)
        case Identity():
            ids = (entry_id(file.name, text) for file in (result.memory, result.user) for text in file.written)
            session._was_given(dict.fromkeys(ids, (Labels(), "was given its identity")))
        case Saved():  # besides its own words
            _record(session, list(result.similar))
        case AnswerText():  # Its labels came with the stream's first event.
            pass
        case MessagesAdded() | TurnContext():  # The one has no text, and the other's was handed over part by part.
            pass
        case _:  # A result without labels reaches no session.
            session.taint(f"was given a {type(result).__name__}", result.labels)


def _of_hits(hits: tuple[Hit, ...], verb: str) -> dict[str, tuple[Labels, str]]:
    return {hit.id: (hit.labels, f"{verb} {hit.id} ({origin(hit)})") for hit in hits}
