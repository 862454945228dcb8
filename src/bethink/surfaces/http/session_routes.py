"""What a session reports about itself. Each call can only raise its label, and answers with its state."""

from typing import Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from bethink.api import operations
from bethink.core.trust import Labels, Sensitivity
from bethink.policy import UNTRUSTED, Effects
from bethink.session import Session
from bethink.spaces import confinement
from bethink.surfaces.http.arguments import require_absolute
from bethink.surfaces.http.callers import Agent, Claim, TheEngine
from bethink.surfaces.http.schemas import SessionState, answering

router = APIRouter(tags=["sessions"], responses=answering(SessionState))


class Taint(BaseModel):
    cause: str = "read untrusted content"
    sensitivity: Literal["public", "private", "secret"] | None = Field(None, alias="class")
    untrusted: bool = True


class Parent(BaseModel):
    id: str | None = Field(alias="sessionKey")
    harness: str | None = None
    reported: bool = True
    client: str | None = None


class Descent(BaseModel):
    parent: Parent
    subagent: bool = False


class File(BaseModel):
    path: str


class ToolUse(BaseModel):
    effects: Effects


@router.post(operations.SESSION_STATE, response_model=None)
def state(session: Agent) -> dict[str, Any]:
    """Its label, epoch and clearance."""
    standing = {"epoch": session.epoch, "clearance": str(session.clearance), **session.label.to_dict()}
    return {"id": session.id, "harness": session.harness, **standing}


@router.post(operations.TAINT, response_model=None)
def taint(session: Agent, read: Taint | None = None) -> dict[str, Any]:
    """Record that it reads labelled text."""
    read = read or Taint.model_validate({})
    session.taint(read.cause, Labels(Sensitivity.parse(read.sensitivity or UNTRUSTED.sensitivity), read.untrusted))
    return state(session)


@router.post(operations.NEW_EPOCH, response_model=None, description=Session.new_epoch.__doc__)
def new_epoch(session: Agent) -> dict[str, Any]:
    epoch = session.new_epoch()
    return state(session) | {"epoch": epoch}


@router.post(operations.INHERIT, response_model=None)
def inherit(request: Request, session: Agent, descent: Descent, engine: TheEngine) -> dict[str, Any]:
    """Take on the label of the session that it was forked or started from."""
    session.inherit(Claim(**vars(descent.parent), by=request.state.role).session(engine), subagent=descent.subagent)
    return state(session)


@router.post(operations.SET_LOG, response_model=None, description=Session.set_log.__doc__)
def set_log(session: Agent, log: File) -> dict[str, Any]:
    require_absolute("path", log.path)
    session.set_log(log.path)
    return state(session)


@router.post(operations.BEFORE_TOOL, response_model=None)
def before_tool(request: Request, session: Agent, use: ToolUse) -> dict[str, Any]:
    """Record what a tool is about to read and write, or refuse it."""
    places = use.effects.reads, use.effects.searches, use.effects.writes, use.effects.writes_under
    if request.state.grant and any(places):
        raise confinement.refusal("reporting a tool's files")
    session.before_tool(use.effects)
    return state(session)


@router.post(operations.WROTE, response_model=None, description=Session.wrote.__doc__)
def wrote(session: Agent, file: File) -> dict[str, Any]:
    require_absolute("path", file.path)
    session.wrote(file.path)
    return state(session)
