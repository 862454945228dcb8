"""Carries one request to a daemon, and its answer back."""

from __future__ import annotations

import contextlib
import http.client
import json
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from bethink import __version__
from bethink.client import wire
from bethink.core.errors import DaemonError, InvalidRequestError, StorageError
from bethink.core.trust import Sensitivity
from bethink.workspace import daemon_address

_SECONDS_TO_CONNECT = 60
_EXITING = 503


class Route(ABC):
    space: str | None = None  # the one that each request names
    _token: str | None

    @property
    def leads_to_a_space(self) -> bool:
        return self.space is not None or (self._token or "").startswith("bethink_")

    @abstractmethod
    def connect(self) -> tuple[http.client.HTTPConnection, str]:
        """A connection to the daemon, and the token to send on it."""


class ByAddress(Route):
    """A daemon that the caller vouches for."""

    def __init__(self, url: str, token: str | None) -> None:
        try:
            parts = urlsplit(url)
            self._place = parts.hostname or "", parts.port
        except ValueError as error:
            raise InvalidRequestError(f"{url!r:.80} is not an address: {error}") from error
        if not (token and token.strip().isascii() and token.strip().isprintable()):
            raise InvalidRequestError(
                "an address needs token=, from daemon/owner.token or agent.token in its workspace"
            )
        self._kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        self._token = token.strip()

    def connect(self) -> tuple[http.client.HTTPConnection, str]:
        return self._kind(*self._place), str(self._token)


class ByWorkspace(Route):
    """Whichever daemon serves a workspace. With `options` for its command line, one is started if there is none."""

    def __init__(self, workspace: Path, role: str, token: str | None, options: list[str] | None) -> None:
        self._workspace, self._role, self._token, self._options = workspace, role, token, options

    def connect(self) -> tuple[http.client.HTTPConnection, str]:
        deadline = time.monotonic() + _SECONDS_TO_CONNECT
        has_waited = False
        while True:
            try:
                address, socket = daemon_address.connect(self._workspace, deadline)
            except daemon_address.NotRunningError as error:
                if self._options is None or time.monotonic() > deadline:
                    raise DaemonError(f"{error}: start one with `bethink serve`") from error
                self._start(has_waited)
                has_waited = True
                time.sleep(0.05)
            else:
                if address.version != __version__:  # It belongs to another installation, or it would have exited.
                    socket.close()
                    raise DaemonError(f"the daemon is of release {address.version}: end it with `bethink serve --stop`")
                socket.settimeout(None)
                connection = http.client.HTTPConnection(address.host, address.port)
                connection.sock = socket
                return connection, self._token or daemon_address.token(self._workspace, self._role)

    def _start(self, has_waited: bool) -> None:
        marker = Path(daemon_address.path_of(self._workspace, daemon_address.STARTING))
        with contextlib.suppress(OSError):
            if failure := marker.read_text("utf-8"):
                if has_waited:
                    raise DaemonError(f"the daemon could not start: {failure}")
                marker.unlink()  # An earlier call's failure, whose cause may since have been mended.
        try:
            daemon_address.start(self._workspace, self._options)
        except OSError as error:
            raise StorageError(f"cannot start a daemon for {self._workspace}: {error.strerror}") from error


def call(route: Route, path: str, body: Mapping[str, Any], headers: Mapping[str, str]) -> Any:
    with _response(route, path, body, headers) as response:
        return json.loads(response.read())


def download(route: Route, path: str, body: Mapping[str, Any]) -> Iterator[bytes]:
    """Whole lines."""
    with _response(route, path, body, {}) as response:
        yield from (line for line in response if line.endswith(b"\n"))
        if response.length:
            raise ConnectionError("the answer was cut short")


def stream(route: Route, path: str, body: Mapping[str, Any], headers: Mapping[str, str]) -> Iterator[Any]:
    """The request is made at once, so that a bad one fails here, and not when the events are read."""

    def events() -> Iterator[Any]:
        with _response(route, path, body, headers) as response:
            yield None
            pending = b""
            while piece := response.read1():  # Unlike `readline`, this raises if the stream is cut short.
                *lines, pending = (pending + piece).split(b"\n")
                yield from (wire.event_from_dict(json.loads(line), _query(body)) for line in lines)

    next(begun := events())
    return begun


@contextlib.contextmanager
def _response(
    route: Route, path: str, body: Mapping[str, Any], headers: Mapping[str, str], attempts: int = 2
) -> Iterator[http.client.HTTPResponse]:
    data = json.dumps(_in_json(body)).encode()
    for attempts_left in reversed(range(attempts)):
        connection, token = route.connect()
        sent = {"Authorization": f"Bearer {token}", "Content-Type": "application/json", **headers}
        if route.space is not None:
            sent[wire.SPACE_HEADER] = quote(route.space, safe="")
        try:
            with contextlib.closing(connection):
                connection.request("POST", path, data, sent)
                with connection.getresponse() as response:
                    if response.status == 200:
                        yield response
                        return
                    if not (response.status == _EXITING and attempts_left):  # That one has done nothing.
                        raise _failure(response, body)
        except (OSError, http.client.HTTPException) as error:
            where = f"{connection.host} port {connection.port}"
            raise DaemonError(f"the daemon at {where} did not answer ({error}): see whether it is running") from error


def _query(body: Mapping[str, Any]) -> object:
    return body.get("query", body.get("question"))


def _failure(response: http.client.HTTPResponse, body: Mapping[str, Any]) -> Exception:
    if description := response.getheader(wire.ERROR_HEADER):
        return wire.error_from(json.loads(response.read())["error"], description, _query(body))
    return DaemonError(f"what answered with status {response.status} is no bethink daemon: check the address")


def _in_json(value: Any) -> Any:
    if isinstance(value, Sensitivity):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {str(name): _in_json(each) for name, each in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [_in_json(each) for each in value]
    raise InvalidRequestError(f"{value!r:.80} is of no type that a call takes")
