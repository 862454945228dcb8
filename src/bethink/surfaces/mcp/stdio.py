"""Serves one client on stdin and stdout, until it goes away."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from bethink.surfaces.mcp import opening

if TYPE_CHECKING:
    from bethink.surfaces.mcp.calls import ToolRequest
    from bethink.surfaces.mcp.fitting import Reply

    Run = Callable[[ToolRequest], Reply]


class _Wire:
    """The client's two streams, out of reach of whatever else prints or reads. The SDK uses it as a text file."""

    def __init__(self) -> None:
        self._incoming, self._outgoing = os.fdopen(os.dup(0), "rb", closefd=False), os.dup(1)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(sys.stderr.fileno(), 1)
        self._mark = os.urandom(16).hex()
        self._again: list[str] = []

    def open(self, compact: bool) -> bool:
        """Whether the client has stayed."""
        self._again = opening.answer(self.readline, self.write, compact, self._mark)
        return bool(self._again)

    def readline(self) -> str:
        return self._again.pop(0) if self._again else self._incoming.readline().decode(errors="replace")

    def write(self, line: str) -> None:
        if self._mark not in line:  # That would be a second answer.
            with open(self._outgoing, "wb", closefd=False) as stream:
                stream.write(line.encode())

    def flush(self) -> None:
        pass


def serve(backend: Callable[[], AbstractContextManager[Run]], *, compact: bool = False) -> None:
    """`backend` is entered only once the client has its tools."""
    # Clients stop a server with this signal. KeyboardInterrupt would wait for the thread that reads stdin.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    wire = _Wire()
    try:
        if wire.open(compact):
            with backend() as run:
                _serve_calls(wire, run, compact)
    except* BrokenPipeError:
        pass


def _serve_calls(wire: Any, run: Run, compact: bool) -> None:
    import uuid

    import anyio
    from mcp.server.stdio import stdio_server

    from bethink.core.projects import is_in_repository
    from bethink.surfaces.mcp.server import create_server
    from bethink.workspace.paths import current_folder

    running: list[ToolRequest] = []
    # A desktop program starts its servers anywhere, so only a repository is taken for the project.
    folder = current_folder() if is_in_repository(current_folder()) else None
    connection = uuid.uuid4().hex

    def run_counted(call: ToolRequest) -> Reply:
        running.append(call)
        try:
            return run(replace(call, origin=replace(call.origin, folder=folder)))
        finally:
            running.remove(call)

    async def talk() -> None:
        server = create_server(run_counted, lambda context: connection, lambda context: compact)
        async with stdio_server(anyio.wrap_file(wire), anyio.wrap_file(wire)) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    try:
        anyio.run(talk)
    except* BrokenPipeError:
        pass
    if running:
        os._exit(0)  # Python would wait for searches and answers that nobody is left to read.
