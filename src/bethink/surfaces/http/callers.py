"""Who is calling. A route takes one of the types at the end of this file, and decides nothing itself."""

import json
from typing import Annotated, Any, NamedTuple
from urllib.parse import unquote

from fastapi import Depends, Request

from bethink.client import wire
from bethink.core.errors import InvalidRequestError, RefusedError
from bethink.engine import Engine
from bethink.memory.session import Namer
from bethink.session import Session
from bethink.surfaces.http.background import Background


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


async def _engine(request: Request) -> Any:
    return request.app.state.engine


async def _background(request: Request) -> Any:
    return request.app.state.background


TheEngine = Annotated[Engine, Depends(_engine)]  # whoever calls: never hand its results to an agent
TheBackground = Annotated[Background, Depends(_background)]


def _caller(engine: TheEngine, claim: _Claimed) -> Engine | Session:
    return claim.session(engine) if claim else engine


def _agent(engine: TheEngine, claim: _Claimed, body: Body) -> Session:
    return (claim or Claim(None, body.get("harness"), False, None, "agent")).session(engine)


async def _owner(request: Request, engine: TheEngine, claim: _Claimed) -> Engine:
    if claim:
        raise RefusedError(f"{request.url.path} is for the owner alone: it takes the owner's token, and no session")
    return engine


Caller = Annotated[Engine | Session, Depends(_caller)]
Agent = Annotated[Session, Depends(_agent)]  # an unreported session where none is named, even with the owner's token
Owner = Annotated[Engine, Depends(_owner)]
