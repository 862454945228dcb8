"""HTTP to an OpenAI-compatible server, such as Ollama or llama-server."""

from __future__ import annotations

import json
import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from bethink.core.errors import ConfigError, ModelError

if TYPE_CHECKING:
    from http.client import HTTPResponse

_WAITS = (0.5, 1.0, 2.0)
_SHARE_FOR_WAITING = 0.2  # of the time that a request may take
_BAD_REQUEST = (400, 413, 422)


class RefusedRequestError(ModelError):
    """The server may take the request in another form."""

    def __init__(self, message: str, its_words: str = "") -> None:
        super().__init__(message)
        self.its_words = its_words


class Server:
    """`table` is the part of the config that names the server, and `noun` what messages call it."""

    def __init__(self, endpoint: str, api_key_env: str, *, table: str, noun: str) -> None:
        host = _host_of(endpoint, table)
        self._api_key_env = api_key_env
        self._table = table
        self._name = f"the {noun} at {host}"
        self._is_elsewhere = not _is_loopback(host)

    def runs_elsewhere(self, model: str) -> bool:
        """Ollama listens on this machine, but passes requests for a model tagged "cloud" on to its own servers."""
        return self._is_elsewhere or model.strip().lower().endswith((":cloud", "-cloud"))

    @contextmanager
    def open(self, url: str, payload: dict[str, Any] | None, seconds: float) -> Iterator[HTTPResponse]:
        """The response to a POST, or to a GET if there is no payload, whatever its status."""
        import http.client
        from urllib import request

        # No redirect is followed and no proxy is used for this machine, so text and key go only where the config says.
        opener = request.OpenerDirector()
        for handler in (
            request.ProxyHandler(None if self._is_elsewhere else {}),
            request.HTTPHandler(),
            request.HTTPSHandler(),
        ):
            opener.add_handler(handler)
        call = request.Request(url, None if payload is None else json.dumps(payload).encode(), self._headers())
        try:
            with opener.open(call, timeout=seconds) as response:
                yield response
        except (OSError, http.client.HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise ModelError(
                f"cannot reach {self._name} ({cause}): start it, or correct {self._table}.endpoint"
            ) from error

    @contextmanager
    def post(self, url: str, payload: dict[str, Any], seconds: float) -> Iterator[HTTPResponse]:
        """The response to a POST that has to succeed. A busy or failing server is asked again, a few times."""
        patience = seconds * _SHARE_FOR_WAITING
        for usual_wait in (*_WAITS, math.inf):
            with self.open(url, payload, seconds) as response:
                if response.status == 200:
                    yield response
                    return
                words = response.read(2000).decode(errors="replace")
            wait = max(usual_wait, _seconds_asked_for(response.headers.get("Retry-After", "")))
            if wait > patience or not (response.status in (408, 429) or response.status >= 500):
                message = str(self.failure(f"answered {response.status}", words))
                raise RefusedRequestError(message, words) if response.status in _BAD_REQUEST else ModelError(message)
            patience -= wait
            time.sleep(wait)

    def failure(self, what: str, its_words: str = "") -> ModelError:
        words = " ".join(its_words.replace(self._key() or "\0", "").split())
        quote = f" {words[:160]!r}" if words else ""
        return ModelError(f"{self._name} {what}{quote}: check {self._table}.endpoint, model and api_key_env")

    def _headers(self) -> dict[str, str]:
        key = self._key()
        return {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})

    def _key(self) -> str:
        variable = self._api_key_env
        key = os.environ.get(variable, "").strip() if variable else ""
        if variable and not (key and key.isascii() and key.isprintable()):
            raise ModelError(f"the variable {variable} holds no key: set it, or correct {self._table}.api_key_env")
        return key


def _seconds_asked_for(retry_after: str) -> float:
    """The header has seconds, or a date."""
    from email.utils import parsedate_to_datetime

    try:
        return float(retry_after)
    except ValueError:
        with suppress(ValueError):
            return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0.0


def _host_of(url: str, table: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isascii():
            return parts.hostname
    except ValueError:
        pass
    raise ConfigError(f"{table}.endpoint must be an address such as http://localhost:11434/v1")


def _is_loopback(host: str) -> bool:
    import ipaddress

    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
