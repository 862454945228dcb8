"""What drafting a record needs to know of the records before it. It is saved with the log's cursor."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from bethink.harnesses.logs import fields

_MOST_CALLS = 100
_MOST_PROCESSES = 30
_MOST_TEXTS = 100
_MOST_REMOTES = 20
_LONGEST_ID = 300

T = TypeVar("T")


@dataclass(slots=True)
class OpenCall:
    """A call whose result may be yet to come. What it holds of the log's words is redacted."""

    tool: str
    asks_bethink: bool = False
    may_return_hits: bool = True
    identity: str = ""  # that of its turn, whether or not it has one
    origins: list[str] = field(default_factory=list)  # the turns that its result is forgotten with
    command: str = ""  # shortened; empty unless what it prints is kept
    has_returned: bool = False
    agent: str = ""  # the subagent that it names
    has_plan: bool = False
    questions: dict[str, Any] = field(default_factory=dict)  # see `answers.remembered`
    is_command: bool = False  # one that does more than read
    hides_status: bool = False
    writes_unnamed_files: bool = False
    listed_sources: list[str] = field(default_factory=list)  # what it taints with, unless it turns out to list nothing


class Recollection:
    def __init__(self, saved: Mapping[str, Any]) -> None:
        self._calls = {key: OpenCall(*call) for key, call in saved.get("calls", {}).items()}
        self._processes = {key: OpenCall(*call) for key, call in saved.get("processes", {}).items()}
        self._texts: dict[str, str] = dict(saved.get("texts", {}))
        self.remotes: list[str] = list(saved.get("remotes", ()))  # the repositories that the session gave its clone

    def saved(self) -> dict[str, Any]:
        calls, processes = _listed(self._calls), _listed(self._processes)
        return {"calls": calls, "processes": processes, "texts": self._texts, "remotes": self.remotes}

    def add_remotes(self, added: list[str]) -> None:
        remotes = list(dict.fromkeys(self.remotes + added))
        self.remotes = remotes if len(remotes) <= _MOST_REMOTES else [""]  # which is the unknown source

    def open(self, call_id: str, call: OpenCall) -> None:
        if call_id:
            _keep(self._calls, call_id[:_LONGEST_ID], call, _MOST_CALLS)

    def call(self, call_id: str) -> OpenCall | None:
        return self._calls.get(call_id[:_LONGEST_ID])

    def keep_running(self, process: str, started_by: OpenCall) -> None:
        _keep(self._processes, process[:_LONGEST_ID], started_by, _MOST_PROCESSES)

    def starter_of(self, process: str) -> OpenCall | None:
        return self._processes.get(process[:_LONGEST_ID])

    def drop_commands(self, identities: Collection[str] | None = None) -> None:
        """Those that come from these turns, or else all. What they go on to print is then left out."""
        for call in (*self._calls.values(), *self._processes.values()):
            if identities is None or any(origin in identities for origin in call.origins):
                call.command = ""

    def drop_questions(self) -> None:
        for call in self._calls.values():
            call.questions = {}

    def first_to_say(self, session: str, text: str, identity: str) -> str:
        """The identity of the recent turn that has this text, which from now on is `identity` if there was none."""
        key = fields.digest(session, " ".join(text.split()))
        if key not in self._texts:
            _keep(self._texts, key, identity, _MOST_TEXTS)
        return self._texts[key]


def _keep(latest: dict[str, T], key: str, value: T, most: int) -> None:
    latest[key] = value
    if len(latest) > most:
        del latest[next(iter(latest))]


def _listed(calls: Mapping[str, OpenCall]) -> dict[str, list[object]]:
    return {key: [getattr(call, name) for name in OpenCall.__slots__] for key, call in calls.items()}
