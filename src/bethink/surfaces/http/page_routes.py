"""Serves the page. All else that it calls is the API that any program may use."""

from collections.abc import Iterator
from importlib import resources
from importlib.resources.abc import Traversable
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response

from bethink.core.errors import NotFoundError
from bethink.surfaces.http.callers import Body, Owner
from bethink.surfaces.web import CODE_PATH
from bethink.surfaces.web.admission import CODE_SECONDS, Admission, KeyAsOwner

# Not from `mimetypes`, which on Windows believes the registry.
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def _files_in(folder: Traversable, prefix: str = "") -> Iterator[tuple[str, tuple[bytes, str]]]:
    for each in folder.iterdir():
        if each.is_dir():
            yield from _files_in(each, f"{prefix}{each.name}/")
        elif media_type := _MEDIA_TYPES.get(each.name.rpartition(".")[2]):
            yield prefix + each.name, (each.read_bytes(), media_type)


# Read once, so that an upgrade cannot give a running daemon the page of another release.
_FILES = dict(_files_in(resources.files("bethink.surfaces.web") / "static"))

_router = APIRouter(include_in_schema=False)


def add_page(app: FastAPI, owner_token: str) -> None:
    """Call it after the guard has been added."""
    app.state.admission = admission = Admission()
    app.add_middleware(KeyAsOwner, key=admission.key, owner_token=owner_token)
    app.include_router(_router)


@_router.get("/")
async def page() -> Response:
    return await static_file("index.html")


@_router.get("/page/{name:path}")
async def static_file(name: str) -> Response:
    if name not in _FILES:
        raise NotFoundError(f"the page has no file {name!r:.80}")
    content, media_type = _FILES[name]
    return Response(content, media_type=media_type, headers=_HEADERS)


@_router.post(CODE_PATH, response_model=None)
async def new_code(_: Owner, request: Request) -> dict[str, Any]:
    return {"code": request.app.state.admission.new_code(), "seconds": CODE_SECONDS}


@_router.post("/page/enter", response_model=None)
async def enter(body: Body, request: Request) -> dict[str, Any]:
    return {"key": request.app.state.admission.key_for(body.get("code"))}
