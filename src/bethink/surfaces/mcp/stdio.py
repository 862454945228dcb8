"""Serves one client on stdin and stdout, until it goes away."""

from __future__ import annotations

import os
import sys
import uuid
from collections.abc import Callable
from contextlib import redirect_stdout

import anyio
from mcp.server.stdio import stdio_server

from bethink.surfaces.mcp.calls import Call, Reply
from bethink.surfaces.mcp.server import create_server


def serve(run: Callable[[Call], Reply]) -> None:
    try:
        anyio.run(_serve, run)
    except* BrokenPipeError:
        pass
    finally:
        # The SDK points stdout at stderr only while it serves. What a C library has buffered comes out at exit.
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())


async def _serve(run: Callable[[Call], Reply]) -> None:
    connection = uuid.uuid4().hex
    server = create_server(run, lambda context: connection)
    async with stdio_server() as (incoming, outgoing):
        with redirect_stdout(sys.stderr):
            await server.run(incoming, outgoing, server.create_initialization_options())
