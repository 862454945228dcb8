"""Puts the routes together behind the guard."""

from __future__ import annotations

from fastapi import FastAPI
from starlette.routing import Route

from bethink import __version__
from bethink.engine import Engine
from bethink.surfaces.http import hook_routes, library_routes, replies, session_routes, upkeep_routes
from bethink.surfaces.http.background import Background
from bethink.surfaces.http.guard import Guard
from bethink.surfaces.http.page_routes import add_page
from bethink.surfaces.mcp.http import StreamableHttp
from bethink.workspace import daemon_address

_ABOUT = (
    "Routes under /api take `Authorization: Bearer TOKEN`, from daemon/owner.token or daemon/agent.token in the "
    "workspace. A request acts as a session if it names one: by `sessionKey` and `harness` in its body, or by the "
    "headers X-Bethink-Session and X-Bethink-Harness. The agent token without one is an unreported session."
)


def create_app(engine: Engine, background: Background) -> FastAPI:
    mcp = StreamableHttp(engine)
    app = FastAPI(
        title="bethink",
        version=__version__,
        description=_ABOUT,
        default_response_class=replies.Json,
        docs_url=None,  # FastAPI's two pages load their scripts from other hosts.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        lifespan=lambda app: mcp.running(),
    )
    app.state.engine, app.state.background = engine, background
    tokens = {role: daemon_address.token(engine.workspace, role) for role in ("owner", "agent")}
    app.add_middleware(Guard, config=engine.config, tokens=tokens)
    replies.answer_failures(app)
    for routes in (library_routes, session_routes, upkeep_routes, hook_routes):
        app.include_router(routes.router)
    app.router.routes.append(Route("/mcp", mcp))
    add_page(app, tokens["owner"])
    return app
