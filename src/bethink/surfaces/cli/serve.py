"""The commands that run until they are stopped: serve, watch and mcp."""

from __future__ import annotations

import argparse
import json
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bethink.api.types.status import Activity
from bethink.api.types.sync import Progress, SyncFinished, SyncReport
from bethink.core.errors import DaemonError, InvalidRequestError
from bethink.memory.shell import require_owner
from bethink.surfaces.cli.common import Commands, add_command, open_engine, report
from bethink.surfaces.cli.progress import ProgressDisplay
from bethink.surfaces.cli.terminal import safe_line, warn
from bethink.workspace import daemon_address
from bethink.workspace.daemon_address import Address
from bethink.workspace.folder import Workspace, model_cache
from bethink.workspace.logs import logging_to

_CONTROLS = {
    "status": "say whether it is running, and what it is doing",
    "stop": "stop the one that is running",
    "pause": "stop background work, also that of `bethink watch`, until --resume",
    "resume": "let background work go on",
}
_SECONDS_TO_ANSWER = 5


def register(commands: Commands) -> None:
    serve = add_command(commands, "serve", _serve, "run the daemon: HTTP, warm models and background work")
    serve.add_argument("--host", help="the address to listen on (default: daemon.host, which is loopback)")
    serve.add_argument("--port", type=int, help="default: daemon.port, which is any free one")
    serve.add_argument("--on-demand", action="store_true", help="exit when idle for daemon.idle_minutes")
    control = serve.add_mutually_exclusive_group()
    for name, about in _CONTROLS.items():
        control.add_argument(f"--{name}", dest="control", action="store_const", const=name, help=about)

    add_command(commands, "watch", _watch, "keep all collections in step and make missing vectors, until stopped")

    parser = add_command(commands, "mcp", _mcp, "serve the agents' tools over MCP, on stdin and stdout", reports=False)
    parser.add_argument(
        "--compact", action="store_true", help="send each result as text alone, with no structured part"
    )
    parser.add_argument("--http", action="store_true", help="serve Streamable HTTP instead, by running the daemon")
    parser.add_argument("--port", type=int, help="with --http (default: daemon.port, which is any free one)")


def _serve(args: argparse.Namespace) -> None:
    root = Workspace(args.workspace).root
    if args.control:
        require_owner(f"`bethink serve --{args.control}`")
        _control(root, args)
        return
    # A hook starts it from within a harness. It then runs by the owner's settings, and gives nothing away.
    if not args.on_demand or args.host:
        require_owner("`bethink serve`")

    def announce(address: Address) -> None:
        tokens = {f"{role}_token_file": daemon_address.path_of(root, f"{role}.token") for role in ("owner", "agent")}
        said = f"Serving at {address.url}. The tokens are in {' and '.join(tokens.values())}."
        report(args, {"url": address.url, "pid": address.pid, "workspace": str(root), **tokens}, [safe_line(said)])

    _run_daemon(args, announce, args.host, on_demand=args.on_demand)


def _run_daemon(
    args: argparse.Namespace, announce: Callable[[Address], None], host: str | None = None, *, on_demand: bool = False
) -> None:
    from bethink.surfaces.http.daemon import Launch, serve

    if args.port is not None and not 0 <= args.port <= 65_535:
        raise InvalidRequestError(f"--port must be from 0 to 65535, not {args.port}")
    workspace, config = Workspace(args.workspace), Path(args.config).absolute() if args.config else None
    launch = Launch(workspace, config, model_cache(args.model_cache), host, args.port, on_demand, args.verbose)
    if on_demand:
        workspace.create()
        os.chdir(workspace.root)  # It outlives the project that it was started from.
    if reason := serve(launch, announce):
        warn(f"the daemon has stopped, since {reason}")


def _control(workspace: Path, args: argparse.Namespace) -> None:
    from bethink.client.client import Client
    from bethink.ingest.watch_state import Pause
    from bethink.upkeep.daemon import kept_away, silent

    pause, address = Pause(workspace), daemon_address.find(workspace, _SECONDS_TO_ANSWER)
    if args.control in ("pause", "resume"):
        pause.set(args.control == "pause")
    absent = "No daemon is running."
    if (living := address or silent(workspace)) and args.control == "stop":
        with kept_away(workspace):
            absent, address = f"Stopped the daemon (process {living.pid}).", None
    elif living and not address:
        raise DaemonError(f"the daemon (process {living.pid}) does not answer: end it with `bethink serve --stop`")
    activity = Client(workspace, start=False).activity() if address else Activity(paused=pause.is_set)
    place = {"url": address and address.url, "pid": address and address.pid}
    lines = [f"The daemon is running at {address.url} (process {address.pid})." if address else absent]
    lines += [safe_line(activity.text)] if address or activity.paused else []
    report(args, {"running": bool(address), **place, "background": activity.to_dict()}, lines)


def _watch(args: argparse.Namespace) -> None:
    from bethink.ingest.watcher import yield_the_processor

    stop, warned = threading.Event(), set[str]()
    # The handler may interrupt this thread while it holds the event's lock, so another thread sets the event.
    signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=stop.set).start())
    yield_the_processor()
    with open_engine(args) as engine, ProgressDisplay() as display:
        warn("watching for changes; Ctrl-C stops")
        for event in engine.watcher().run(stop):
            warnings = []
            match event:
                case Progress():
                    display.update(event)
                case Activity():
                    warnings = event.remarks
                case SyncFinished(change):
                    display.erase()
                    warnings = [f"skipped {each['path']}: {each['reason']}" for each in change.to_dict()["skipped"]]
                    _print_change(change, args)
            for warning in (each for each in warnings if each not in warned):
                warned.add(warning)
                display.erase()
                warn(warning)


def _print_change(change: SyncReport, args: argparse.Namespace) -> None:
    """With --json, an object a line."""
    counts = {name: count for name in ("added", "updated", "removed", "embedded") if (count := getattr(change, name))}
    if counts and args.json:
        print(json.dumps(change.to_dict()), flush=True)
    elif counts:
        said = ", ".join(f"{count:,} {name}" for name, count in counts.items())
        print(safe_line(f"{', '.join(change.collections) or 'vectors'}: {said}"), flush=True)


def _mcp(args: argparse.Namespace) -> None:
    if args.port is not None and not args.http:
        raise InvalidRequestError("--port goes with --http")
    (_over_http if args.http else _over_stdio)(args)


def _over_stdio(args: argparse.Namespace) -> None:
    from bethink.surfaces.mcp import stdio

    @contextmanager
    def backend() -> Iterator[stdio.Run]:
        from bethink.surfaces.mcp.backend import Backend

        with Backend(args.workspace, args.config, args.model_cache) as it, logging_to(it.place.logs, echo=args.verbose):
            yield it.run

    stdio.serve(backend, compact=args.compact)


def _over_http(args: argparse.Namespace) -> None:
    require_owner("`bethink mcp --http`")

    def announce(address: Address) -> None:
        token = daemon_address.path_of(Workspace(args.workspace).root, "agent.token")
        url = f"{address.url}/mcp" + "?compact=true" * args.compact
        print(safe_line(f"Serving MCP at {url}. Its bearer token is in {token}."), flush=True)

    _run_daemon(args, announce)
