"""A route for each operation, and the two other ways to recall."""

from typing import Any

from fastapi import APIRouter, Request, Response

from bethink.api.operations import OPERATIONS
from bethink.api.render import render_for_tool
from bethink.api.rows import AGENT, ANYONE, OWNER, Calls, Operation
from bethink.spaces import confinement
from bethink.surfaces.http import replies, schemas
from bethink.surfaces.http.arguments import Arguments
from bethink.surfaces.http.callers import Agent, Body, Caller, Owner

router = APIRouter()

_FOR_ALL = "agents and the owner"


def _call(request: Request, operation: Operation, caller: Calls, arguments: dict[str, Any]) -> Any:
    if request.state.grant:
        confinement.check(operation, arguments)
    return operation.call(caller, **arguments)


def _serve(operation: Operation) -> None:
    arguments = Arguments(operation)
    who_calls = {OWNER: Owner, AGENT: Agent, ANYONE: Caller}[operation.who]

    def answer(request: Request, caller: who_calls, body: Body) -> Response:  # type: ignore[valid-type]
        result = _call(request, operation, caller, arguments.from_body(body))
        return replies.stream(result) if operation.streams else replies.Json(operation.encode(result))

    router.add_api_route(
        operation.path,
        answer,
        methods=["POST"],
        name=operation.path.removeprefix("/api/").replace("/", " "),
        description=operation.about,
        tags=["the owner" if operation.who == OWNER else _FOR_ALL],
        response_class=replies.JsonLines if operation.streams else replies.Json,
        responses=schemas.of(operation),
        openapi_extra=arguments.as_request_body(),
    )


for _operation in OPERATIONS.values():
    _serve(_operation)

_RECALL = OPERATIONS["recall"]
_ARGUMENTS = Arguments(_RECALL)


@router.get(
    "/api/memory/search",
    tags=[_FOR_ALL],
    responses=schemas.of(_RECALL),
    openapi_extra=_ARGUMENTS.as_parameters({"query": "q"}),
)
def search(request: Request, caller: Caller) -> Response:
    """/api/memory/recall, with its options in the address and the query as `q`."""
    given = request.query_params.multi_items()
    pairs = [("query" if name == "q" else name, value) for name, value in given if name != "space"]
    return replies.Json(_call(request, _RECALL, caller, _ARGUMENTS.from_query(pairs)).to_dict())


@router.post(
    "/api/hooks/recall",
    tags=[_FOR_ALL],
    responses=schemas.answering(schemas.with_message()),
    openapi_extra=_ARGUMENTS.as_request_body(),
)
def recall_for_a_harness(request: Request, caller: Caller, body: Body) -> Response:
    """/api/memory/recall, with the text that a model reads as `message`."""
    found = _call(request, _RECALL, caller, _ARGUMENTS.from_body(body))
    return replies.Json(found.to_dict() | {"message": render_for_tool(found)})
