"""Who is calling. A route takes one of the types at the end of this file, and decides nothing itself."""

import json
from typing import Annotated, Any, NamedTuple, cast
from urllib.parse import unquote

import anyio.to_thread
from fastapi import Depends, Request

from bethink.client import wire
from bethink.core.errors import InvalidRequestError, RefusedError
from bethink.engine import Engine
from bethink.memory.session import Namer
from bethink.session import Session
from bethink.spaces import confinement
from bethink.spaces.spaces import Spaces
from bethink.surfaces.http.background import Background
from bethink.workspace.logs import folder_of_request


class Claim(NamedTuple):
    """The session that a request names."""

    id: Any
    harness: Any
    reported: bool
    client: str | None
    by: Namer
    project: str | None = None

    def session(self, engine: Engine) -> Session:
        reported = self.reported and self.id is not None
        return engine.session(
            self.id, self.harness, reported=reported, client=self.client, project=self.project, _named_by=self.by
        )


async def json_body(request: Request) -> dict[str, Any]:
    try:
        body = json.loads(await request.body() or b"{}")
    except (ValueError, RecursionError):
        raise InvalidRequestError("the body is not valid JSON") from None
    if not isinstance(body, dict):
        raise InvalidRequestError("the body must be a JSON object")
    return body


Body = Annotated[dict[str, Any], Depends(json_body)]


async def _claim(request: Request, body: Body) -> Claim | None:
    """None for the owner. The agent token is always some session, if only an unreported one."""
    session, harness, reported, client, project = (
        None if (value := request.headers.get(name)) is None else unquote(value) for name in wire.SESSION_HEADERS
    )
    given = {**request.query_params, **body}
    if session is None:
        session = given.get("sessionKey")
        harness = given.get("harness") if harness is None and reported is None else harness
    if session is None and reported is None and request.state.role == "owner":
        return None
    by: Namer = "harness" if request.url.path.startswith("/api/hooks/") else request.state.role
    return Claim(session, harness, reported in (None, "true"), client, by, project or None)


_Claimed = Annotated[Claim | None, Depends(_claim)]


def spaces_of(request: Request) -> Spaces:
    spaces: Spaces | None = request.app.state.spaces
    if spaces is None:
        raise InvalidRequestError("this daemon serves one space, and holds no others: call the workspace's")
    # Its body may have been long in coming, and a deleted space must not be made anew.
    if request.state.grant and spaces.tokens.find(request.state.secret) != request.state.grant:
        raise RefusedError("the token was revoked or changed during the request")
    return spaces


def engine_of(request: Request) -> Engine:
    """That of the request's space, or else the workspace's own."""
    if request.state.space is not None:
        return spaces_of(request)[request.state.space]
    if request.state.grant:
        raise confinement.refusal(request.url.path)
    return cast(Engine, request.app.state.engine)


async def _engine(request: Request, claim: _Claimed) -> Engine:
    if request.state.space is None:
        return engine_of(request)
    if claim and request.state.grant:
        confinement.require_names("the project", claim.project)
    engine = await anyio.to_thread.run_sync(engine_of, request)
    folder_of_request.set(engine.workspace / "logs")
    return engine


async def _background(request: Request) -> Any:
    return request.app.state.background


TheEngine = Annotated[Engine, Depends(_engine)]  # whoever calls: never hand its results to an agent
TheBackground = Annotated[Background, Depends(_background)]


def _caller(engine: TheEngine, claim: _Claimed) -> Engine | Session:
    return claim.session(engine) if claim else engine


def _agent(engine: TheEngine, claim: _Claimed, body: Body) -> Session:
    return (claim or Claim(None, body.get("harness"), False, None, "agent")).session(engine)


async def require_owner(request: Request, claim: _Claimed) -> None:
    if claim:
        raise RefusedError(f"{request.url.path} is for the owner alone: it takes the owner's token, and no session")


async def _owner(_: Annotated[None, Depends(require_owner)], engine: TheEngine) -> Engine:
    return engine


Caller = Annotated[Engine | Session, Depends(_caller)]
Agent = Annotated[Session, Depends(_agent)]  # an unreported session where none is named, even with the owner's token
Owner = Annotated[Engine, Depends(_owner)]
