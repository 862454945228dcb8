"""Listing, exporting, sharing and deleting spaces, and their tokens."""

import tempfile
from collections.abc import Iterator
from typing import IO, Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, ConfigDict

from bethink.api.types.spaces import NewToken, Token
from bethink.core.errors import RefusedError
from bethink.spaces.spaces import Spaces
from bethink.surfaces.http.access import reaches, require_reach
from bethink.surfaces.http.callers import require_owner, spaces_of
from bethink.surfaces.http.replies import JsonLines
from bethink.surfaces.http.schemas import answering, shape

router = APIRouter(tags=["spaces"], dependencies=[Depends(require_owner)], responses=answering())

_CHUNK_BYTES = 1 << 16


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class OneSpace(_Strict):
    name: str


class Sharing(OneSpace):
    reader: str


class TokenRequest(_Strict):
    spaces: str | list[str] = []
    role: str = "agent"
    all_spaces: bool = False
    requests_per_minute: int | None = None
    body_kb: int | None = None


class OneToken(_Strict):
    id: str


async def _within_reach(request: Request) -> Spaces:
    return spaces_of(request)


WithinReach = Annotated[Spaces, Depends(_within_reach)]  # for an owner's token, which may be for some spaces only


async def _all(spaces: WithinReach, request: Request) -> Spaces:
    if request.state.grant:
        raise RefusedError(f"{request.url.path} is for the workspace's owner alone, and not for a space's")
    return spaces


AllSpaces = Annotated[Spaces, Depends(_all)]


@router.post("/api/spaces/list")
def names(spaces: WithinReach, request: Request) -> dict[str, list[str]]:
    """The names of the spaces that the token is for."""
    if (grant := request.state.grant) and not grant.all_spaces:
        return {"spaces": sorted(name for name in grant.spaces if name in spaces)}
    return {"spaces": [name for name in spaces.names() if reaches(spaces, grant, name)]}


@router.post("/api/spaces/delete")
def delete(spaces: WithinReach, request: Request, space: OneSpace) -> dict[str, str]:
    """Erase a space for good, and unbind its tokens."""
    require_reach(spaces, request.state.grant, space.name)
    spaces.delete(space.name)
    return {"deleted": space.name}


@router.post("/api/spaces/export", response_class=JsonLines)
def export(spaces: WithinReach, request: Request, space: OneSpace) -> Response:
    """The whole of a space, as the lines that `merge` reads."""
    require_reach(spaces, request.state.grant, space.name)
    engine = spaces._space(spaces._existing(space.name))
    # Written out first, so that a slow reader holds no snapshot open, and a failure has a failure's status.
    spool = tempfile.TemporaryFile(dir=engine.workspace)  # noqa: SIM115
    try:
        spool.writelines(engine.export_lines())
    except BaseException:
        spool.close()
        raise
    return JsonLines(_chunks(spool), headers={"Content-Length": str(spool.tell())})


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(_CHUNK_BYTES), b"")


@router.post("/api/spaces/share")
def share(spaces: AllSpaces, sharing: Sharing) -> dict[str, list[str]]:
    """Let the space `reader` also search the space `name`."""
    spaces.share(sharing.name, sharing.reader)
    return {"shared": spaces.shared_with(sharing.reader)}


@router.post("/api/spaces/unshare")
def unshare(spaces: AllSpaces, sharing: Sharing) -> dict[str, list[str]]:
    """Take that back."""
    spaces.unshare(sharing.name, sharing.reader)
    return {"shared": spaces.shared_with(sharing.reader)}


@router.post("/api/spaces/shared-with")
def shared_with(spaces: WithinReach, request: Request, space: OneSpace) -> dict[str, list[str]]:
    """The spaces that one also searches."""
    require_reach(spaces, request.state.grant, space.name)
    return {"shared": spaces.shared_with(space.name)}


@router.post("/api/tokens/create", responses=answering(shape(NewToken)), response_model=None)
def create_token(spaces: AllSpaces, wanted: TokenRequest) -> dict[str, Any]:
    """A token for some spaces. Only this reply holds it."""
    return spaces.tokens.create(**vars(wanted)).to_dict()


@router.post("/api/tokens/list", response_model=None)
def list_tokens(spaces: AllSpaces) -> dict[str, Any]:
    """What each token may do."""
    return {"tokens": [token.to_dict() for token in spaces.tokens.list()]}


@router.post("/api/tokens/revoke", responses=answering(shape(Token)), response_model=None)
def revoke_token(spaces: AllSpaces, token: OneToken) -> dict[str, Any]:
    """The next request with it is refused."""
    return spaces.tokens.revoke(token.id).to_dict()
