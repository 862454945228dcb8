"""serve and watch."""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from bethink.errors import InvalidRequestError
from bethink.surfaces.cli.common import Commands, add_command, print_json
from bethink.surfaces.cli.terminal import safe_line, warn

if TYPE_CHECKING:
    from bethink.rendezvous import Address


def register(commands: Commands) -> None:
    serve = add_command(commands, "serve", _serve, "run the daemon: HTTP, warm models and background work")
    serve.add_argument("--host", help="the address to listen on (default: daemon.host, which is loopback)")
    serve.add_argument("--port", type=int, help="default: daemon.port, which is any free one")
    serve.add_argument("--on-demand", action="store_true", help="exit when idle for daemon.idle_minutes")


def _serve(args: argparse.Namespace) -> None:
    from bethink import rendezvous
    from bethink.memory.shell import require_owner
    from bethink.surfaces.http.daemon import Launch, serve
    from bethink.workspace import Workspace, model_cache

    if args.port is not None and not 0 <= args.port <= 65_535:
        raise InvalidRequestError(f"--port must be from 0 to 65535, not {args.port}")
    # A hook starts it from within a harness. It then runs by the owner's settings, and gives nothing away.
    if not args.on_demand or args.host:
        require_owner("`bethink serve`")
    workspace = Workspace(args.workspace)
    config_file = Path(args.config).absolute() if args.config else None
    options = args.host, args.port, args.on_demand, args.verbose
    launch = Launch(workspace, config_file, model_cache(args.model_cache), *options)

    def announce(address: Address) -> None:
        tokens = {
            f"{role}_token_file": rendezvous.path_of(workspace.root, f"{role}.token") for role in ("owner", "agent")
        }
        if args.json:
            print_json({"url": address.url, "pid": address.pid, "workspace": str(workspace.root), **tokens})
        else:
            print(safe_line(f"Serving at {address.url}. The tokens are in {' and '.join(tokens.values())}."))
        print(end="", flush=True)
        if args.on_demand:
            os.chdir(workspace.root)  # It outlives the project that it was started from.

    if reason := serve(launch, announce):
        warn(f"the daemon has stopped, since {reason}")
