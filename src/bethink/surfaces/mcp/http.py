"""Streamable HTTP, as an ASGI app. The daemon puts its token, Host and Origin checks in front of it."""

from __future__ import annotations

import importlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import anyio
from anyio.abc import TaskStatus
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from bethink.config import MEGABYTE, Config

if TYPE_CHECKING:
    from bethink.surfaces.mcp.calls import ToolRequest
    from bethink.surfaces.mcp.fitting import Reply
    from bethink.surfaces.mcp.server import Context


class StreamableHttp:
    """Serves while `running()` is entered. Most daemons never get a request here, so the first one loads the SDK."""

    def __init__(self, config: Config, run: Callable[[ToolRequest], Reply]) -> None:
        self._config, self._run = config, run
        self._app: ASGIApp | None = None
        self._starting = anyio.Lock()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with anyio.create_task_group() as self._tasks:
            yield
            self._tasks.cancel_scope.cancel()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "GET":  # Nothing is ever sent unasked, and an open stream would delay the daemon's exit.
            refusal = JSONResponse({"error": "this server opens no stream: use POST"}, 405, {"Allow": "POST, DELETE"})
            await refusal(scope, receive, send)
            return
        async with self._starting:
            app = self._app = self._app or await self._tasks.start(self._serve)
        await app(scope, receive, send)

    async def _serve(self, *, task_status: TaskStatus[ASGIApp]) -> None:
        await anyio.to_thread.run_sync(importlib.import_module, "mcp.server")  # Hooks are answered meanwhile.
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        from bethink.surfaces.mcp.server import create_server

        manager = StreamableHTTPSessionManager(
            create_server(self._run, _connection_of, _is_compact, lambda context: context.request),
            json_response=True,
            max_request_body_size=self._config.limits.http_body_mb * MEGABYTE,
        )
        async with manager.run():
            task_status.started(manager.handle_request)
            await anyio.sleep_forever()


def _is_compact(context: Context) -> bool:
    """Each client chooses by its URL, since all share one daemon."""
    return context.request is not None and context.request.query_params.get("compact") == "true"


def _connection_of(context: Context) -> str | None:
    """The id that the SDK gave out at the handshake, and has checked. Later revisions have no connections."""
    from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

    has_one = context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS
    return context.request.headers.get("mcp-session-id") if has_one and context.request else None
