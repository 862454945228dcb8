"""What the responses look like, for OpenAPI. Each is a result's fields, and what its `to_dict` changes about them."""

from __future__ import annotations

import dataclasses
import functools
import operator
import types
import typing
from collections import Counter
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from bethink.api.types.answer import Answer, AnswerFinished, AnswerStarted, AnswerText, Citation
from bethink.api.types.injection import Injection
from bethink.api.types.memory import Forgotten, IdentityFile, Proposal
from bethink.api.types.notes import Change, Note
from bethink.api.types.recall import Hit, Provenance, Recall, RecallEvent, Shown
from bethink.api.types.sessions import SessionSummary
from bethink.api.types.sync import SyncFinished
from bethink.client import calls, wire
from bethink.client.calls import Call
from bethink.surfaces.http.replies import JsonLines
from bethink.trust import Labels

_Class = Literal["public", "private", "secret"]


class Failure(BaseModel):
    error: str = Field(description="The cause, and the remedy where there is one.")


class SessionState(BaseModel):
    id: str
    harness: str
    epoch: int
    clearance: _Class
    sensitivity: _Class = Field(alias="class")
    untrusted: bool


@dataclasses.dataclass
class Meta:
    totalReturned: int
    hasSupplementary: bool
    noHits: bool
    untrustedWithheld: int
    timings: dict[str, float]


@dataclasses.dataclass
class HitsOfOneSource:
    path: str | None
    session: str | None
    harness: str | None
    collection: str | None
    hits: list[str]


@dataclasses.dataclass
class StreamFailed:
    error: str
    about: str


# A type adds or changes a key, and None takes one away. `labels` stands for `class` and `untrusted`.
_DIFFERENCES: dict[type, dict[str, Any]] = {
    Provenance: {"also": list[dict[str, Any]]},
    Hit: {"truncated": bool, "supplementary": bool, "trust": Literal["identity", "memory", "memory-tainted"]},
    Recall: {"labels": Labels, "sources": list[HitsOfOneSource], "meta": Meta, "withheld": None, "timings": None},
    Citation: {"marker": str, "id": str, "source": str, "quote": str, "labels": Labels}
    | {"provenance": Provenance, "passage": None},
    Answer: {"labels": Labels},
    AnswerStarted: {"labels": Labels},
    Injection: {"inject": str, "memoryCount": int, "text": None},
    IdentityFile: {"characters": int},
    Change: {"removed": list[str], "added": list[str], "removed_ids": list[str]},
    Forgotten: {"forgotten": list[str], "ids": None},
    SessionSummary: {"started_at": str, "ended_at": str},
}
_MERGED = {Shown: ("hit", Hit), Proposal: ("note", Note)}  # a field whose keys stand beside the others
_SOMETIMES = {"explain", "handles"}

_SYNC_EVENTS = {**wire.PLAIN_EVENTS, "synced": SyncFinished}
_EVENTS: dict[str, dict[str, type]] = {
    calls.ADD.path: _SYNC_EVENTS,
    calls.SYNC.path: _SYNC_EVENTS,
    calls.RECALL.path: {"recalled": RecallEvent},
    calls.ASK.path: {"started": AnswerStarted, "text": AnswerText, "finished": AnswerFinished},
}


def answering(model: Any = None) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route."""
    failures: dict[int | str, dict[str, Any]] = {status: {"model": Failure} for status in ("4XX", "5XX")}
    return failures if model is None else {200: {"model": model}, **failures}


def result_of(call: Call[Any]) -> Any:
    if call.listed_as:
        return _model(call.listed_as.title(), {call.listed_as: types.GenericAlias(list, call.result)})
    return _in_json(call.result)


def streaming(call: Call[Any]) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a stream, whose schema is that of one line."""
    kinds = _EVENTS[call.path] | {"failed": StreamFailed}
    line = functools.reduce(operator.or_, (shape(kind, name) for name, kind in kinds.items()))
    return {200: {"model": line, "content": {JsonLines.media_type: {"schema": {"type": "object"}}}}, **answering()}


def with_message() -> type[BaseModel]:
    return _model("RecallWithMessage", _keys(Recall) | {"message": str})


@functools.cache
def shape(result: type, event: str | None = None) -> type[BaseModel]:
    if event:
        return _model(f"{event.title()}Event", {"event": Literal[event], **_keys(result)})
    return _model(result.__name__, _keys(result))


def _keys(result: type) -> dict[str, Any]:
    keys = typing.get_type_hints(result) | _DIFFERENCES.get(result, {})
    if result in _MERGED:
        name, inner = _MERGED[result]
        keys = _keys(inner) | keys | {name: None}
    if keys.pop("labels", None):
        keys |= {"class": _Class, "untrusted": bool}
    return {name: hint for name, hint in keys.items() if hint is not None and not name.startswith("_")}


def _model(title: str, keys: dict[str, Any]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        name: (_in_json(hint), None if name in _SOMETIMES else ...) for name, hint in keys.items()
    }
    return create_model(title, __config__=ConfigDict(extra="forbid"), **fields)


def _in_json(hint: Any) -> Any:
    origin, members = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return functools.reduce(operator.or_, map(_in_json, members))
    if origin is list or (origin is tuple and members[-1] is ...):
        return types.GenericAlias(list, _in_json(members[0]))
    if origin is Counter:
        return dict[str, int]
    return shape(hint) if isinstance(hint, type) and dataclasses.is_dataclass(hint) else hint
