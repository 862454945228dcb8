"""The entry of `bethink hook` in the help. `main` runs the hook itself, before any parser is built."""

from __future__ import annotations

from bethink.harnesses.registry import HARNESSES
from bethink.surfaces.cli.common import Commands, add_command


def register(commands: Commands) -> None:
    about = "take a harness's event from standard input; `setup` registers this, and it always exits 0"
    parser = add_command(commands, "hook", lambda args: 0, about, reports=False)
    parser.add_argument("harness", nargs="?", choices=HARNESSES, help="default: whichever the payload shows")
