"""Puts the routes together behind the guard."""

from __future__ import annotations

from fastapi import FastAPI

from bethink import __version__, rendezvous
from bethink.engine import Engine
from bethink.surfaces.http import library_routes, replies
from bethink.surfaces.http.background import Background
from bethink.surfaces.http.guard import Guard


def create_app(engine: Engine, background: Background) -> FastAPI:
    app = FastAPI(
        title="bethink",
        version=__version__,
        default_response_class=replies.Json,
        docs_url=None,  # FastAPI's two pages load their scripts from other hosts.
        redoc_url=None,
    )
    app.state.engine, app.state.background = engine, background
    tokens = {role: rendezvous.token(engine.workspace, role) for role in ("owner", "agent")}
    app.add_middleware(Guard, config=engine.config, tokens=tokens)
    replies.answer_failures(app)
    app.include_router(library_routes.router)
    return app
