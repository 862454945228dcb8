"""A route for each of the library's calls, and the two other ways to recall."""

import inspect
from collections.abc import Callable
from operator import attrgetter
from typing import Any

from fastapi import APIRouter, Request, Response

from bethink.api.render import render_for_tool
from bethink.client import calls
from bethink.client.calls import Call
from bethink.engine import Engine
from bethink.memory.owner import Memory
from bethink.session import Session
from bethink.surfaces.http import replies, schemas
from bethink.surfaces.http.arguments import Arguments
from bethink.surfaces.http.callers import Agent, Body, Caller, Owner

router = APIRouter()

_FOR_ALL = "agents and the owner"


def _declared(call: Call[Any]) -> Callable[..., Any]:
    """A session's method has the arguments of the owner's, and may have more."""
    if call.session:
        return getattr(Session, call.session)  # type: ignore[no-any-return]
    part, _, name = (call.owner or "").rpartition(".")
    return getattr(Memory if part else Engine, name)  # type: ignore[no-any-return]


def _run(call: Call[Any], caller: Engine | Session, arguments: dict[str, Any], suffix: str = "") -> Any:
    if isinstance(caller, Session):
        return getattr(caller, f"{call.session}{suffix}")(**arguments)
    arguments.pop("include_untrusted", None)  # The owner is given everything.
    return attrgetter(f"{call.owner}{suffix}")(caller)(**arguments)


def _serve(call: Call[Any], *, streaming: bool) -> None:
    arguments = _ARGUMENTS[call.path]

    def answer(caller: Engine | Session, body: dict[str, Any]) -> Response:
        result = _run(call, caller, arguments.from_body(body), "_stream" * streaming)
        if streaming:
            return replies.stream(result)
        return replies.Json(
            {call.listed_as: [each.to_dict() for each in result]} if call.listed_as else result.to_dict()
        )

    def for_anyone(caller: Caller, body: Body) -> Response:
        return answer(caller, body)

    def for_a_session(session: Agent, body: Body) -> Response:
        return answer(session, body)

    def for_the_owner(engine: Owner, body: Body) -> Response:
        return answer(engine, body)

    has_session = call.session and hasattr(Session, call.session + "_stream" * streaming)
    endpoint: Callable[..., Response] = for_the_owner
    if has_session:
        endpoint = for_anyone if call.owner else for_a_session
    path = call.path + "/stream" * streaming
    router.add_api_route(
        path,
        endpoint,
        methods=["POST"],
        name=path.removeprefix("/api/").replace("/", " "),
        description=inspect.getdoc(_declared(call)),
        tags=[_FOR_ALL if has_session else "the owner"],
        response_class=replies.JsonLines if streaming else replies.Json,
        responses=schemas.streaming(call) if streaming else schemas.answering(schemas.result_of(call)),
        openapi_extra=arguments.as_request_body(),
    )


_ARGUMENTS = {call.path: Arguments(call, _declared(call)) for call in calls.EVERY}
_RECALL = _ARGUMENTS[calls.RECALL.path]

for _call in calls.EVERY:
    _serve(_call, streaming=False)
    if _call.streams:
        _serve(_call, streaming=True)


@router.get(
    "/api/memory/search",
    tags=[_FOR_ALL],
    responses=schemas.answering(schemas.result_of(calls.RECALL)),
    openapi_extra=_RECALL.as_parameters({"query": "q"}),
)
def search(request: Request, caller: Caller) -> Response:
    """/api/memory/recall, with its options in the address and the query as `q`."""
    pairs = [("query" if name == "q" else name, value) for name, value in request.query_params.multi_items()]
    return replies.Json(_run(calls.RECALL, caller, _RECALL.from_query(pairs)).to_dict())


@router.post(
    "/api/hooks/recall",
    tags=[_FOR_ALL],
    responses=schemas.answering(schemas.with_message()),
    openapi_extra=_RECALL.as_request_body(),
)
def recall_for_a_harness(caller: Caller, body: Body) -> Response:
    """/api/memory/recall, with the text that a model reads as `message`."""
    found = _run(calls.RECALL, caller, _RECALL.from_body(body))
    return replies.Json(found.to_dict() | {"message": render_for_tool(found)})
