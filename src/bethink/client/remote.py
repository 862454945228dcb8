"""The parts of `Client`: a session, the owner's memory, and what they have in common."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, TypeVar, Unpack
from urllib.parse import quote

from bethink.client import calls, transport, wire
from bethink.client.calls import Call
from bethink.errors import InvalidRequestError
from bethink.policy import UNTRUSTED
from bethink.trust import Labels, Sensitivity

if TYPE_CHECKING:
    from bethink.api.options import Entries, NoteOptions, RecallOptions
    from bethink.api.types.answer import Answer, AnswerEvent
    from bethink.api.types.injection import Injection
    from bethink.api.types.memory import Identity, Review, Saved, WrittenFile
    from bethink.api.types.notes import Change
    from bethink.api.types.recall import Recall, Shown
    from bethink.api.types.sessions import SessionSummary
    from bethink.policy import Effects
    from bethink.workspace import StrPath

T = TypeVar("T")


class Remote:
    def __init__(self, route: transport.Route, headers: Mapping[str, str] | None = None) -> None:
        self._route = route
        self._headers = headers or {}

    def _post(self, path: str, /, **body: Any) -> Any:
        return transport.call(self._route, path, body, self._headers)

    def _call(self, call: Call[T], /, **arguments: Any) -> T:
        return call.read(self._post(call.path, **_body(call, arguments)))

    def _list(self, call: Call[T], /, **arguments: Any) -> list[T]:
        return [call.read(each) for each in self._post(call.path, **_body(call, arguments))[call.listed_as]]

    def _stream(self, call: Call[Any], /, **arguments: Any) -> Iterator[Any]:
        return transport.stream(self._route, f"{call.path}/stream", _body(call, arguments), self._headers)


def _body(call: Call[Any], arguments: dict[str, Any]) -> dict[str, Any]:
    arguments |= {name: _absolute(arguments[name]) for name in call.files if arguments[name] is not None}
    return {call.renamed.get(name, name): value for name, value in arguments.items()}


def _absolute(paths: object) -> str | list[Any]:
    """Relative to the caller's folder and home, not to the daemon's."""
    from bethink.ingest.registry import resolve

    is_many = isinstance(paths, Iterable) and not isinstance(paths, str | bytes)
    return [resolve(path) for path in paths] if is_many else resolve(paths)  # type: ignore[attr-defined]


class RemoteActions(Remote):
    """The five actions."""

    def identity(self) -> Identity:
        return self._call(calls.IDENTITY)

    def note(self, text: str, **options: Unpack[NoteOptions]) -> Saved:
        return self._call(calls.NOTE, text=text, **options)

    def add(self, file: str, text: str) -> Saved:
        return self._call(calls.ADD_ENTRY, file=file, text=text)

    def replace(self, file: str, old: str, new: str) -> Saved:
        return self._call(calls.REPLACE_ENTRY, file=file, old=old, new=new)

    def remove(self, file: str, old: str) -> Saved:
        return self._call(calls.REMOVE_ENTRY, file=file, old=old)

    def consolidate(self, file: str, old: Entries, new: Entries) -> Saved:
        return self._call(calls.CONSOLIDATE, file=file, old=old, new=new)


class RemoteMemory(RemoteActions):
    """`Engine.memory`, in a daemon."""

    def review(self) -> Review:
        return self._call(calls.REVIEW)

    def promote(self, id: str, file: str | None = None, *, text: str | None = None) -> Change:
        return self._call(calls.PROMOTE, id=id, file=file, text=text)

    def discard(self, id: str) -> Change:
        return self._call(calls.DISCARD, id=id)

    def approve(self, path: StrPath) -> WrittenFile:
        return self._call(calls.APPROVE, path=path)

    def history(self, file: str | None = None, *, limit: int = 50) -> list[Change]:
        return self._list(calls.HISTORY, file=file, limit=limit)

    def undo(self, change: int | None = None) -> Change:
        return self._call(calls.UNDO, change=change)


class RemoteSession(RemoteActions):
    """A `Session`, in a daemon."""

    def __init__(
        self, route: transport.Route, id: str | None, harness: str | None, reported: bool, client: str | None
    ) -> None:
        """Use `Client.session`."""
        if (id is None and reported) or not all(isinstance(each, str | None) for each in (id, harness, client)):
            raise InvalidRequestError(f"a session's id and harness must be strings, not {id!r:.80} and {harness!r:.80}")
        values = zip(wire.SESSION_HEADERS, (id, harness, "true" if reported else "false", client), strict=True)
        super().__init__(route, {name: quote(value, errors="replace") for name, value in values if value is not None})
        self._named = {"sessionKey": id, "harness": harness, "reported": reported, "client": client}

    @property
    def id(self) -> str:
        return str(self._post(calls.SESSION_STATE)["id"])

    @property
    def harness(self) -> str:
        return str(self._post(calls.SESSION_STATE)["harness"])

    @property
    def label(self) -> Labels:
        return Labels.from_dict(self._post(calls.SESSION_STATE))

    @property
    def epoch(self) -> int:
        return int(self._post(calls.SESSION_STATE)["epoch"])

    @property
    def clearance(self) -> Sensitivity:
        return Sensitivity.parse(self._post(calls.SESSION_STATE)["clearance"])

    def recall(
        self, query: str, limit: int | None = None, *, include_untrusted: bool = False, **options: Unpack[RecallOptions]
    ) -> Recall:
        return self._call(calls.RECALL, query=query, limit=limit, include_untrusted=include_untrusted, **options)

    def inject(self, prompt: str, project: StrPath | None = None, *, seconds: float | None = None) -> Injection:
        return self._call(calls.INJECT, prompt=prompt, project=project, seconds=seconds)

    def show(self, id: str, *, around: int = 1) -> Shown:
        return self._call(calls.SHOW, id=id, around=around)

    def ask(
        self,
        question: str,
        limit: int | None = None,
        *,
        include_untrusted: bool = False,
        **options: Unpack[RecallOptions],
    ) -> Answer:
        return self._call(calls.ASK, question=question, limit=limit, include_untrusted=include_untrusted, **options)

    def ask_stream(
        self,
        question: str,
        limit: int | None = None,
        *,
        include_untrusted: bool = False,
        **options: Unpack[RecallOptions],
    ) -> Iterator[AnswerEvent]:
        return self._stream(calls.ASK, question=question, limit=limit, include_untrusted=include_untrusted, **options)

    def sessions(
        self,
        *,
        limit: int = 20,
        harness: str | None = None,
        project: str | None = None,
        subagents: bool = False,
        include_untrusted: bool = False,
    ) -> list[SessionSummary]:
        wanted = {"limit": limit, "harness": harness, "project": project, "subagents": subagents}
        return self._list(calls.SESSIONS, **wanted, include_untrusted=include_untrusted)

    def taint(self, cause: str = "read untrusted content", labels: Labels = UNTRUSTED) -> None:
        if not isinstance(labels, Labels):
            raise InvalidRequestError(f"labels must be a bethink.Labels, not {labels!r:.80}")
        self._post(calls.TAINT, cause=cause, **labels.to_dict())

    def new_epoch(self) -> int:
        return int(self._post(calls.NEW_EPOCH)["epoch"])

    def inherit(self, parent: RemoteSession, *, subagent: bool = False) -> None:
        self._post(calls.INHERIT, parent=parent._named, subagent=subagent)

    def set_log(self, path: StrPath) -> None:
        self._post(calls.SET_LOG, path=_absolute(path))

    def before_tool(self, effects: Effects) -> None:
        self._post(calls.BEFORE_TOOL, effects=asdict(effects) | {"writes": [*map(os.path.abspath, effects.writes)]})

    def wrote(self, path: StrPath) -> None:
        self._post(calls.WROTE, path=_absolute(path))
