"""JSON going out: results, streams of events, and failures."""

from __future__ import annotations

import json
import logging
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import anyio
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response, StreamingResponse

from bethink.api.codec import Result
from bethink.client import wire
from bethink.core.errors import (
    BethinkError,
    ConfigError,
    InvalidRequestError,
    LimitError,
    ModelError,
    NotFoundError,
    RateLimitError,
    RefusedError,
    StorageError,
)

log = logging.getLogger(__name__)

_STATUSES: dict[type, int] = {
    RateLimitError: 429,
    LimitError: 413,
    InvalidRequestError: 400,
    NotFoundError: 404,
    RefusedError: 403,
    ModelError: 502,
    StorageError: 500,
    ConfigError: 500,
    BethinkError: 400,
}
_UNEXPECTED = "the daemon failed unexpectedly: see logs/bethink.log in the workspace"


class Json(JSONResponse):
    """ASCII alone, so that a file name that is not valid Unicode is no failure."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, separators=(",", ":")).encode()


class JsonLines(StreamingResponse):
    media_type = "application/x-ndjson"


def failure(error: BethinkError, status: int | None = None, headers: Mapping[str, str] | None = None) -> Response:
    status = status or next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)
    return Json({"error": str(error)}, status, {wire.ERROR_HEADER: wire.describe_error(error), **(headers or {})})


def invalid(problems: Sequence[Mapping[str, Any]], depth: int = 0) -> InvalidRequestError:
    """The first of pydantic's findings, in one line. The argument's name stands at `depth` in its location."""
    first = problems[0]
    if first["type"] == "json_invalid":
        return InvalidRequestError("the body is not valid JSON")
    place = first["loc"][: depth + 1]
    name = place[depth] if place[depth:] else "the body"
    if first["type"] == "missing":
        return InvalidRequestError(f"{'.'.join(map(str, first['loc'][depth:])) or name} is missing")
    wanted = [each["msg"].removeprefix("Input should be ") for each in problems if each["loc"][: depth + 1] == place]
    return InvalidRequestError(f"{name} must be {' or '.join(dict.fromkeys(wanted))}")


def answer_failures(app: FastAPI) -> None:
    @app.exception_handler(BethinkError)
    async def expected(request: Request, error: BethinkError) -> Response:
        return failure(error)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        return failure(invalid(error.errors(), depth=1))

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        kind = NotFoundError if error.status_code == 404 else InvalidRequestError
        return failure(kind(f"{error.detail}: /openapi.json lists the routes"), error.status_code, error.headers)

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> Response:
        log.error("%s failed unexpectedly", request.url.path, exc_info=error)
        return failure(BethinkError(_UNEXPECTED), 500)


def stream(events: Iterator[Result]) -> Response:
    """An event a line. The first is awaited here, so that a request that fails at once has a failure's status."""
    return JsonLines(_lines(next(events), events))


async def _lines(event: Result | None, rest: Iterator[Result]) -> AsyncIterator[str]:
    try:
        while event is not None:
            yield json.dumps(event.to_dict()) + "\n"
            event = await anyio.to_thread.run_sync(next, rest, None)
    except BethinkError as error:
        yield json.dumps(wire.failure_event(error)) + "\n"
    except Exception:
        log.exception("a stream failed unexpectedly")
        yield json.dumps(wire.failure_event(BethinkError(_UNEXPECTED))) + "\n"
    finally:
        # When the caller hangs up, the work stops here, as it does when a caller of the library stops reading.
        with suppress(ValueError):  # It is within a step, and the daemon is exiting.
            getattr(rest, "close", lambda: None)()
