"""The daemon itself, and its background work."""

from fastapi import APIRouter

from bethink import __version__
from bethink.api import operations
from bethink.api.types.status import Activity
from bethink.surfaces.http.callers import Owner, TheBackground
from bethink.surfaces.http.schemas import answering

router = APIRouter(tags=["the owner"], responses=answering())


@router.get("/health", tags=["anyone"])
async def health() -> dict[str, str]:
    """For a service manager. It needs no token."""
    return {"status": "ok", "version": __version__}


@router.post(operations.INIT)
def init(engine: Owner) -> dict[str, str]:
    """Write the commented config if there is none, and fetch the models."""
    engine.init()
    return {"workspace": str(engine.workspace)}


@router.post(operations.ACTIVITY)
def activity(_: Owner, background: TheBackground) -> Activity:
    """What is being read or embedded, and how far that has come."""
    return background.activity


@router.post(operations.PAUSE)
def pause(_: Owner, background: TheBackground) -> Activity:
    """Stop background work after its present step. The pause outlasts a restart."""
    return background.set_paused(True)


@router.post(operations.RESUME)
def resume(_: Owner, background: TheBackground) -> Activity:
    """Let background work go on."""
    return background.set_paused(False)
