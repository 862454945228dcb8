"""Runs the app on a socket, publishes its address, and stops when there is reason to."""

from __future__ import annotations

import asyncio
import contextlib
import ipaddress
import json
import os
import secrets
import socket
import time
from collections.abc import Callable
from hmac import compare_digest

import uvicorn
from starlette.responses import PlainTextResponse
from starlette.types import Message, Receive, Scope, Send

from bethink import __version__
from bethink.core.errors import ConfigError, DaemonError
from bethink.engine import Engine
from bethink.surfaces.http.app import create_app
from bethink.surfaces.http.background import Background
from bethink.surfaces.http.replies import failure
from bethink.workspace import atomic, daemon_address

_SECONDS_TO_FINISH = 5  # for the requests in progress, once it is told to stop


class Server(uvicorn.Server):
    """`outdated` gives the reason, if there is one, why this process should answer no more."""

    def __init__(
        self,
        engine: Engine,
        background: Background,
        *,
        settings: str,
        outdated: Callable[[], str | None] = lambda: None,
        idle_seconds: float | None = None,
    ) -> None:
        self._app = create_app(engine, background)
        self._workspace, self._background = engine.workspace, background
        self._outdated, self._idle_seconds = outdated, idle_seconds
        self._socket = _listen(engine.config.daemon.host, engine.config.daemon.port)
        self._requests, self._last_used = 0, time.monotonic()
        passwords = secrets.token_hex(16), secrets.token_hex(16)
        self.address = daemon_address.Address(
            *_reachable_at(self._socket),
            os.getpid(),
            __version__,
            settings,
            *passwords,
            daemon_address.identity_of(self._workspace),
        )
        self.stopped_because: str | None = None
        config = uvicorn.Config(
            self._answer,
            interface="asgi3",
            ws="none",
            log_config=None,
            access_log=False,  # An address may hold a query.
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        super().__init__(config)

    def serve_until_stopped(self) -> None:
        with self._socket:
            self.run([self._socket])

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        with atomic.new_file(daemon_address.path_of(self._workspace, daemon_address.ADDRESS)) as file:
            file.write(json.dumps(vars(self.address)).encode())
        self._delete(daemon_address.STARTING)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self._is_published():
            self._delete(daemon_address.ADDRESS)
        await super().shutdown(sockets)

    async def on_tick(self, counter: int) -> bool:
        """uvicorn calls this ten times a second."""
        if counter % 5 == 0 and not self.stopped_because:
            self.stopped_because = self._outdated() or self._abandoned()
        if counter % 20 == 0 and (spaces := self._app.state.spaces) and spaces.open_count:
            await asyncio.to_thread(spaces._let_go_of_deleted)
        return await super().on_tick(counter) or bool(self.stopped_because)

    def _abandoned(self) -> str | None:
        if not self._is_published():
            return "its address was deleted from the workspace"
        if self._requests or self._background.is_working:
            self._last_used = time.monotonic()
        is_idle = self._idle_seconds is not None and time.monotonic() - self._last_used > self._idle_seconds
        return "it was idle" if is_idle else None

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        # Asked for each request, so that none is answered by rules that the owner has since changed.
        if reason := self._outdated():
            return await failure(DaemonError(f"the daemon is exiting, since {reason}"), 503)(scope, receive, send)
        if scope["path"] == daemon_address.KNOCK_PATH and self._is_the_knock(scope):
            return await PlainTextResponse(self.address.reply)(scope, receive, send)
        self._requests += 1
        try:
            return await self._answer_until_stopped(scope, receive, send)
        finally:
            self._requests -= 1
            if scope.get("state", {}).get("role"):
                self._last_used = time.monotonic()

    async def _answer_until_stopped(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_begun = False

        async def send_noted(message: Message) -> None:
            nonlocal has_begun
            has_begun = True
            await send(message)

        try:
            await self._app(scope, receive, send_noted)
        except asyncio.CancelledError:  # uvicorn's way to end a call that outlasts the time to finish
            if not has_begun:
                cut_short = DaemonError("the daemon was stopped during the call; what was finished is kept")
                await failure(cut_short, 500)(scope, receive, send)

    def _is_the_knock(self, scope: Scope) -> bool:
        return compare_digest(dict(scope["headers"]).get(b"x-bethink-knock", b""), self.address.knock.encode())

    def _is_published(self) -> bool:
        address = daemon_address.published(self._workspace)
        return address is not None and address.knock == self.address.knock

    def _delete(self, name: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(daemon_address.path_of(self._workspace, name))


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, UnicodeError) as error:
        raise ConfigError(
            f"cannot listen on {host} port {port} ({error}): change daemon.host or daemon.port"
        ) from error
    # Connections inherit it. Without it, a response's body waits 40 ms behind its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _reachable_at(listener: socket.socket) -> tuple[str, int]:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return host, port
