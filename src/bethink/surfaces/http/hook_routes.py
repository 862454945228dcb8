"""The routes through which harnesses report their sessions. Each hands its body to `Engine.hooks`."""

from functools import partial

import anyio.to_thread
from fastapi import APIRouter, BackgroundTasks, Request, Response

from bethink.live.events import Event
from bethink.spaces import confinement
from bethink.surfaces.http.callers import Body, TheBackground, TheEngine
from bethink.surfaces.http.replies import Json

router = APIRouter(prefix="/api/hooks", tags=["harnesses"])

_SESSION = {"harness": "string", "sessionKey": "string", "project": "string", "transcriptPath": "string"}
_SESSION |= {"agentId": "string", "parentSessionKey": "string", "subagent": "boolean", "configPath": "string"}
_NAMING_NO_FILE = frozenset({*_SESSION, "source", "speaker", "stage"} - {"transcriptPath", "configPath"})
_TOOL = {"toolName": "string", "toolInput": "object", "toolUseId": "string"}
_RESULT = {"toolOutput": "string", "toolFailed": "boolean"}
_EVENTS = {
    "session-start": ("Give a session its identity and its briefing.", {"source": "string", "speaker": "string"}),
    "user-prompt-submit": ("The few memories that a prompt is given.", {"userMessage": "string", "speaker": "string"}),
    "pre-tool": ("Record what a tool is about to read, or deny it.", _TOOL),
    "post-tool": ("Record the files that a tool wrote, and say how its error was got past before.", _TOOL | _RESULT),
    "compaction": ("Begin a new epoch.", {"stage": "string"}),
}


def _taking(fields: dict[str, str]) -> dict[str, object]:
    schema = {"type": "object", "properties": {name: {"type": kind} for name, kind in fields.items()}}
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def _serve(name: str, about: str, fields: dict[str, str]) -> None:
    @router.post(f"/{name}", name=name, description=about, openapi_extra=_taking(_SESSION | fields))
    async def answer(request: Request, engine: TheEngine, body: Body) -> Response:
        if request.state.grant:
            confinement.require_only(_NAMING_NO_FILE, body, name)
            confinement.require_names("the project", body.get("project"))
        handle = partial(engine.hooks.handle, name, body, by_owner=request.state.role == "owner")
        return Json(await anyio.to_thread.run_sync(handle, limiter=request.app.state.threads_for_hooks))


for _name, (_about, _fields) in _EVENTS.items():
    _serve(_name, _about, _fields)


@router.post("/stop", openapi_extra=_taking(_SESSION))
async def stop(
    request: Request, engine: TheEngine, body: Body, background: TheBackground, later: BackgroundTasks
) -> Response:
    """Have a session's log read. The answer does not wait for that."""
    event = Event.parse("stop", body)
    later.add_task(engine.hooks.handle, "stop", body, by_owner=request.state.role == "owner")
    if event.log:
        later.add_task(background.read_soon, event.log)
    return Json({})


@router.post("/caller", openapi_extra=_taking({"harness": "string", "toolUseId": "string", "threadId": "string"}))
def caller(engine: TheEngine, body: Body) -> Response:
    """The session that called one of bethink's tools, or null if no hook has reported it."""
    session = engine.hooks.session_of(
        body.get("harness", ""), call_id=body.get("toolUseId"), thread=body.get("threadId")
    )
    return Json({"sessionKey": session and session.id})
