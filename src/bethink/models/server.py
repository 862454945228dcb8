"""HTTP to an OpenAI-compatible server, such as Ollama or llama-server."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from bethink.core.errors import ConfigError, ModelError

if TYPE_CHECKING:
    from http.client import HTTPResponse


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
        """The response to a POST that has to succeed."""
        with self.open(url, payload, seconds) as response:
            if response.status != 200:
                raise self.failure(f"answered {response.status}", response.read(2000).decode(errors="replace"))
            yield response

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
