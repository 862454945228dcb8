"""What every request passes first: Host, Origin, token, space, rate and size."""

from __future__ import annotations

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bethink.config import MEGABYTE, Config
from bethink.core.errors import BethinkError, LimitError, RateLimitError, RefusedError
from bethink.surfaces.http.access import METRICS, Access, Bearer, Rates
from bethink.surfaces.http.replies import failure
from bethink.workspace.logs import folder_of_request

# What lies elsewhere holds nothing of the workspace's: the page's files and the description of the routes.
_NEED_A_TOKEN = ("/api", "/mcp", METRICS)
_ALWAYS_SENT = [(b"x-content-type-options", b"nosniff"), (b"cross-origin-resource-policy", b"same-origin")]


class Guard:
    """Leaves in the request's state the token's `role`, its `grant` if it is a space's, and the `space`."""

    def __init__(self, app: ASGIApp, config: Config, access: Access) -> None:
        self._app = app
        self._access = access
        self._rates, self._per_minute = Rates(), config.spaces.requests_per_minute
        self._hosts = {"localhost", *(name.lower() for name in (config.daemon.host, *config.daemon.allowed_hosts))}
        self._megabytes = config.limits.http_body_mb

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        folder_of_request.set(None)
        bearer = self._access.bearer(headers)
        role, grant, secret = bearer or (None, None, "")
        scope.setdefault("state", {}).update(role=role, grant=grant, secret=secret, space=None)
        most_bytes, too_large = self._body_limit(bearer)
        refusal = self._refusal(headers, role, scope["path"]) or self._admission(bearer, scope, headers)
        if not refusal and int(headers.get("content-length", 0)) > most_bytes:
            refusal = failure(too_large)
        if refusal:
            return await refusal(scope, receive, send)
        if "transfer-encoding" in headers:
            if (body := await self._read_within_limit(receive, most_bytes)) is None:
                return await failure(too_large)(scope, receive, send)
            receive = _replaying(body, receive)

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                private = [(b"cache-control", b"no-store")] if role else []
                message["headers"] = [*message.get("headers", ()), *_ALWAYS_SENT, *private]
            await send(message)

        return await self._app(scope, receive, send_marked)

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
        return None

    def _admission(self, bearer: Bearer | None, scope: Scope, headers: Headers) -> Response | None:
        if bearer is None or not scope["path"].startswith(_NEED_A_TOKEN):
            return None
        if grant := bearer.grant:
            limit = grant.requests_per_minute or self._per_minute
            if seconds := self._rates.seconds_to_wait(grant.id, limit):
                too_many = RateLimitError(f"this token may make {limit:,} requests a minute: try again in {seconds} s")
                return failure(too_many, headers={"Retry-After": str(seconds)})
        try:
            scope["state"]["space"] = self._access.space(bearer, scope, headers)
        except BethinkError as error:
            return failure(error)
        return None

    def _is_ours(self, host: str) -> bool:
        """A page that rebinds its own name to loopback still sends that name."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return not set(host) & set("@/?#") and (name in self._hosts or ipaddress.ip_address(name).is_loopback)
        except ValueError:
            return False

    def _body_limit(self, bearer: Bearer | None) -> tuple[int, LimitError]:
        most, limit = (
            self._megabytes * MEGABYTE,
            f"the limit of {self._megabytes} MB: send less, or raise limits.http_body_mb",
        )
        if bearer and bearer.grant and (kilobytes := bearer.grant.body_kb) and kilobytes * 1000 < most:
            most, limit = kilobytes * 1000, f"this token's limit of {kilobytes:,} kB: send less"
        return most, LimitError(f"the request's body is over {limit}")

    async def _read_within_limit(self, receive: Receive, most_bytes: int) -> Message | None:
        """A body that does not state its length is read as far as the limit."""
        body = bytearray()
        while (message := await receive())["type"] == "http.request":
            body += message.get("body", b"")
            if len(body) > most_bytes:
                return None
            if not message.get("more_body"):
                return {"type": "http.request", "body": bytes(body)}
        return message


def _replaying(first: Message, receive: Receive) -> Receive:
    pending = [first]

    async def replay() -> Message:
        return pending.pop() if pending else await receive()

    return replay
