"""Serves one client on stdin and stdout, until it goes away."""

from __future__ import annotations

import os
import signal
import sys
import uuid
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace

import anyio
from mcp.server.stdio import stdio_server

from bethink.core.projects import is_in_repository
from bethink.surfaces.mcp.calls import Reply, ToolRequest
from bethink.surfaces.mcp.server import create_server
from bethink.workspace.paths import current_folder


def serve(run: Callable[[ToolRequest], Reply], *, compact: bool = False) -> None:
    running: list[ToolRequest] = []
    # A desktop program starts its servers anywhere, so only a repository is taken for the project.
    folder = current_folder() if is_in_repository(current_folder()) else None

    def run_counted(call: ToolRequest) -> Reply:
        running.append(call)
        try:
            return run(replace(call, origin=replace(call.origin, folder=folder)))
        finally:
            running.remove(call)

    # Clients stop a server with this signal. KeyboardInterrupt would wait for the thread that reads stdin.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        anyio.run(_serve, run_counted, compact)
    except* BrokenPipeError:
        pass
    finally:
        # The SDK points stdout at stderr only while it serves. What a C library has buffered comes out at exit.
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    if running:
        os._exit(0)  # Python would wait for searches and answers that nobody is left to read.


async def _serve(run: Callable[[ToolRequest], Reply], compact: bool) -> None:
    connection = uuid.uuid4().hex
    server = create_server(run, lambda context: connection, lambda context: compact)
    async with stdio_server() as (incoming, outgoing):
        with redirect_stdout(sys.stderr):
            await server.run(incoming, outgoing, server.create_initialization_options())
