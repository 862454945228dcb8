"""Puts the routes together behind the guard."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from anyio import CapacityLimiter
from fastapi import FastAPI
from starlette.routing import Route

from bethink import __version__
from bethink.engine import Engine
from bethink.spaces.spaces import Spaces
from bethink.surfaces.http import hook_routes, library_routes, replies, session_routes, space_routes, upkeep_routes
from bethink.surfaces.http.access import METRICS, Access
from bethink.surfaces.http.background import Background
from bethink.surfaces.http.callers import engine_of
from bethink.surfaces.http.guard import Guard
from bethink.surfaces.http.metrics import add_metrics
from bethink.surfaces.http.page_routes import add_page
from bethink.surfaces.mcp.http import StreamableHttp
from bethink.workspace import daemon_address
from bethink.workspace.logs import folder_of_request

if TYPE_CHECKING:
    from bethink.surfaces.mcp.calls import ToolRequest
    from bethink.surfaces.mcp.fitting import Reply

_HOOKS_AT_ONCE = 40
_ABOUT = (
    "Routes under /api take `Authorization: Bearer TOKEN`, from daemon/owner.token or daemon/agent.token in the "
    "workspace. A request acts as a session if it names one: by `sessionKey` and `harness` in its body, or by the "
    "headers X-Bethink-Session and X-Bethink-Harness. The agent token without one is an unreported session. "
    "X-Bethink-Space names a space, unless the token is for only one."
)


def create_app(engine: Engine, background: Background) -> FastAPI:
    spaces = None if engine._place.space else Spaces._beside(engine)
    mcp = StreamableHttp(engine.config, _run_tool)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        # Apart from the other calls' threads, so that no hook waits for one of those.
        app.state.threads_for_hooks = CapacityLimiter(_HOOKS_AT_ONCE)
        with spaces or nullcontext():
            async with mcp.running():
                yield

    app = FastAPI(
        title="bethink",
        version=__version__,
        description=_ABOUT,
        default_response_class=replies.Json,
        docs_url=None,  # FastAPI's two pages load their scripts from other hosts.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        lifespan=lifespan,
    )
    app.state.engine, app.state.spaces, app.state.background = engine, spaces, background
    tokens = {role: daemon_address.token(engine.workspace, role) for role in ("owner", "agent", "metrics")}
    app.add_middleware(Guard, config=engine.config, access=Access(tokens, spaces))
    replies.answer_failures(app)
    # Routes are tried in order, and a harness waits for its hooks.
    routers = [each.router for each in (hook_routes, library_routes, session_routes, upkeep_routes, space_routes)]
    for router in routers:
        app.include_router(router)
    app.router.routes.append(Route("/mcp", mcp))
    add_page(app, tokens["owner"])
    paths = {route.path for router in routers for route in router.routes if isinstance(route, Route)}
    add_metrics(app, spaces, {*paths, "/mcp", METRICS})
    return app


def _run_tool(call: ToolRequest) -> Reply:
    engine = engine_of(call.request)
    folder_of_request.set(engine.workspace / "logs")
    return replace(call, is_confined=call.request.state.grant is not None).run(engine)
