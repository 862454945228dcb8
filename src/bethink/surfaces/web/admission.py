"""How a browser gets in without ever seeing the owner's token.

`bethink ui` asks for a code, and puts it in the page's address. The page trades it, once, for a key that ends with this
daemon. So what stays in a browser's history opens nothing, nor does what an old tab sends to the port's next user.
"""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable
from hmac import compare_digest

from starlette.types import ASGIApp, Receive, Scope, Send

from bethink.core.errors import RefusedError

CODE_SECONDS = 300


class Admission:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self.key = secrets.token_hex(32)
        self._clock = clock
        self._deadlines: dict[str, float] = {}

    def new_code(self) -> str:
        now, code = self._clock(), secrets.token_urlsafe(18)
        self._deadlines = {each: end for each, end in self._deadlines.items() if end > now} | {code: now + CODE_SECONDS}
        return code

    def key_for(self, code: object) -> str:
        if not isinstance(code, str) or self._deadlines.pop(code, 0) <= self._clock():
            raise RefusedError("this address has been used or has expired: run `bethink ui` for a new one")
        return self.key


class KeyAsOwner:
    """Stands before the guard, to which a request with the page's key is one with the owner's token."""

    def __init__(self, app: ASGIApp, key: str, owner_token: str) -> None:
        self._app = app
        self._page, self._owner = f"Bearer {key}".encode(), f"Bearer {owner_token}".encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope["headers"] = [
                (name, self._owner if name == b"authorization" and compare_digest(value, self._page) else value)
                for name, value in scope["headers"]
            ]
        await self._app(scope, receive, send)
