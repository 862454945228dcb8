"""mcp."""

from __future__ import annotations

import argparse

from bethink.core.errors import InvalidRequestError
from bethink.memory.shell import require_owner
from bethink.surfaces.cli.common import Commands, add_command
from bethink.surfaces.cli.serve import run_daemon
from bethink.surfaces.cli.terminal import safe_line
from bethink.workspace import daemon_address
from bethink.workspace.daemon_address import Address
from bethink.workspace.folder import Workspace


def register(commands: Commands) -> None:
    parser = add_command(commands, "mcp", _mcp, "serve the agents' tools over MCP, on stdin and stdout", reports=False)
    parser.add_argument(
        "--compact", action="store_true", help="send each result as text alone, with no structured part"
    )
    parser.add_argument("--http", action="store_true", help="serve Streamable HTTP instead, by running the daemon")
    parser.add_argument("--port", type=int, help="with --http (default: daemon.port, which is any free one)")


def _mcp(args: argparse.Namespace) -> None:
    if args.port is not None and not args.http:
        raise InvalidRequestError("--port goes with --http")
    (_over_http if args.http else _over_stdio)(args)


def _over_stdio(args: argparse.Namespace) -> None:
    from bethink.surfaces.mcp import stdio
    from bethink.surfaces.mcp.backend import Backend
    from bethink.workspace.logs import logging_to

    backend = Backend(args.workspace, args.config, args.model_cache)
    with backend, logging_to(backend.place.logs, echo=args.verbose):
        stdio.serve(backend.run, compact=args.compact)


def _over_http(args: argparse.Namespace) -> None:

    require_owner("`bethink mcp --http`")

    def announce(address: Address) -> None:
        token = daemon_address.path_of(Workspace(args.workspace).root, "agent.token")
        url = f"{address.url}/mcp" + "?compact=true" * args.compact
        print(safe_line(f"Serving MCP at {url}. Its bearer token is in {token}."), flush=True)

    run_daemon(args, announce)
