"""Prometheus metrics. A label is a route of ours or a status, and so never a space's name or anyone's words."""

from __future__ import annotations

import time
from collections.abc import Container

from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.process_collector import ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bethink.spaces.spaces import Spaces
from bethink.surfaces.http.access import METRICS

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


def add_metrics(app: FastAPI, spaces: Spaces | None, routes: Container[str]) -> None:
    """Call it last, so that the guard's refusals are counted too."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    open_spaces = Gauge("bethink_open_spaces", "Spaces that hold files or connections.", registry=registry)
    open_spaces.set_function(lambda: spaces.open_count if spaces else 0)
    app.add_middleware(_Counting, registry=registry, routes=routes)

    @app.get(METRICS, include_in_schema=False)
    def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


class _Counting:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry, routes: Container[str]) -> None:
        self._app, self._routes = app, routes
        self._requests = Counter("bethink_requests", "Requests answered.", ["route", "status"], registry=registry)
        self._seconds = Histogram(
            "bethink_request_seconds", "The time to answer.", ["route"], buckets=_BUCKETS, registry=registry
        )
        self._under_way = Gauge("bethink_requests_in_progress", "Requests being answered.", registry=registry)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        route, status, started = scope["path"] if scope["path"] in self._routes else "other", 500, time.perf_counter()

        async def send_noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            with self._under_way.track_inprogress():
                return await self._app(scope, receive, send_noted)
        finally:
            self._requests.labels(route, status).inc()
            self._seconds.labels(route).observe(time.perf_counter() - started)
