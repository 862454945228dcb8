"""ui: opens the owner's page."""

from __future__ import annotations

import argparse

from bethink.core.errors import DaemonError
from bethink.memory.shell import require_owner
from bethink.surfaces.cli.common import Commands, add_command, report
from bethink.surfaces.cli.terminal import warn
from bethink.surfaces.web import CODE_PATH
from bethink.workspace import daemon_address
from bethink.workspace.folder import Workspace

_SECONDS_TO_ANSWER = 30


def register(commands: Commands) -> None:
    ui = add_command(commands, "ui", _open_page, "open the page: search, ask, memory and activity in your browser")
    ui.add_argument("--no-browser", action="store_true", help="only print the address")


def _open_page(args: argparse.Namespace) -> None:
    import webbrowser

    require_owner("`bethink ui`")
    url, seconds = _one_time_address(args)
    report(args, {"url": url, "seconds": seconds}, [url])
    if not args.json:
        warn(f"this address lets one browser in, within {seconds // 60} minutes")
    if not args.no_browser and not webbrowser.open(url):
        warn("no browser could be started: open the address yourself")


def _one_time_address(args: argparse.Namespace) -> tuple[str, int]:
    from bethink.client.client import Client

    root = Workspace(args.workspace).root
    Client(root, config=args.config, model_cache=args.model_cache).activity()  # It starts the daemon if need be.
    try:
        status, answer = daemon_address.post(root, CODE_PATH, {}, _SECONDS_TO_ANSWER, role="owner")
    except OSError as error:
        raise DaemonError(f"{error}: try again") from error
    if status != 200 or (address := daemon_address.published(root)) is None:
        raise DaemonError(f"the daemon gave no address ({answer.get('error')}): `bethink serve --stop`, and try again")
    return f"{address.url}/#code={answer['code']}", int(str(answer["seconds"]))
