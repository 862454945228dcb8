"""What every request passes first: Host, Origin, token and size."""

from __future__ import annotations

import ipaddress
from collections.abc import Mapping
from hmac import compare_digest
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bethink.config import MEGABYTE, Config
from bethink.core.errors import LimitError, RefusedError
from bethink.surfaces.http.replies import failure

# What lies elsewhere holds nothing of the workspace's: the page's files and the description of the routes.
_NEED_A_TOKEN = ("/api", "/mcp")
_ALWAYS_SENT = [(b"x-content-type-options", b"nosniff"), (b"cross-origin-resource-policy", b"same-origin")]


class Guard:
    """Leaves the role of the token, "owner" or "agent", in the request's state."""

    def __init__(self, app: ASGIApp, config: Config, tokens: Mapping[str, str]) -> None:
        self._app = app
        self._tokens = {role: token.encode() for role, token in tokens.items() if token}
        self._hosts = {"localhost", *(name.lower() for name in (config.daemon.host, *config.daemon.allowed_hosts))}
        self._megabytes = config.limits.http_body_mb

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        role = scope.setdefault("state", {})["role"] = self._role(headers)
        if refusal := self._refusal(headers, role, scope["path"]):
            return await refusal(scope, receive, send)
        if "transfer-encoding" in headers:
            if (body := await self._read_within_limit(receive)) is None:
                return await self._too_large()(scope, receive, send)
            receive = _replaying(body, receive)

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                private = [(b"cache-control", b"no-store")] if role else []
                message["headers"] = [*message.get("headers", ()), *_ALWAYS_SENT, *private]
            await send(message)

        return await self._app(scope, receive, send_marked)

    def _role(self, headers: Headers) -> str | None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        matching = [role for role, token in self._tokens.items() if compare_digest(given.strip().encode(), token)]
        return min(matching) if matching and scheme.lower() == "bearer" else None  # "agent", if the two are equal

    def _refusal(self, headers: Headers, role: str | None, path: str) -> Response | None:
        host = headers.get("host", "").lower()
        if not self._is_ours(host):
            return failure(RefusedError("the daemon is not called by that name: add it to daemon.allowed_hosts"))
        if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return failure(RefusedError("pages from other origins may not call the daemon"))
        if role is None and path.startswith(_NEED_A_TOKEN):
            remedy = "send `Authorization: Bearer TOKEN`, from daemon/owner.token or agent.token in the workspace"
            return failure(
                RefusedError(f"the token is missing or wrong: {remedy}"), 401, {"WWW-Authenticate": "Bearer"}
            )
        return self._too_large() if int(headers.get("content-length", 0)) > self._megabytes * MEGABYTE else None

    def _is_ours(self, host: str) -> bool:
        """A page that rebinds its own name to loopback still sends that name."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return not set(host) & set("@/?#") and (name in self._hosts or ipaddress.ip_address(name).is_loopback)
        except ValueError:
            return False

    def _too_large(self) -> Response:
        limit = f"the limit of {self._megabytes} MB: send less, or raise limits.http_body_mb"
        return failure(LimitError(f"the request's body is over {limit}"))

    async def _read_within_limit(self, receive: Receive) -> Message | None:
        """A body that does not state its length is read as far as the limit."""
        body = bytearray()
        while (message := await receive())["type"] == "http.request":
            body += message.get("body", b"")
            if len(body) > self._megabytes * MEGABYTE:
                return None
            if not message.get("more_body"):
                return {"type": "http.request", "body": bytes(body)}
        return message


def _replaying(first: Message, receive: Receive) -> Receive:
    pending = [first]

    async def replay() -> Message:
        return pending.pop() if pending else await receive()

    return replay
