"""projects, project, transcript, cost, mute and unmute."""

from __future__ import annotations

from bethink.surfaces.cli.calls import WHICH_HARNESS, add_call, flag
from bethink.surfaces.cli.common import Commands

_ID = "a passage's id, as `bethink cost` lists it"


def register(commands: Commands) -> None:
    add_call(commands, "projects", "list the projects", limit=flag("-k --limit", "how many (default: 50)"))
    add_call(
        commands,
        "project_overview",
        "show what a project's next session is given, and its notes, sessions and most changed files",
        project="a folder, a name or a remote",
        limit=flag("-k --limit", "how many of each (default: 10)"),
    )
    add_call(
        commands,
        "transcript",
        "read a conversation",
        session="its id, or a header's short form of it",
        harness=flag(help=WHICH_HARNESS, metavar="H"),
        log=flag(help="the path of its log, if several hold that id", metavar="PATH"),
        turn=flag(help="start at the turn with this id; then no session need be named", metavar="ID"),
        start="the number of the first turn, from 0",
        limit=flag("-k --limit", "how many turns (default: 100)"),
    )
    add_call(
        commands,
        "cost",
        "show what sessions were given unasked, and which lines they opened",
        days="how many, up to today (default: 30)",
        time_zone=flag(help="such as Europe/Berlin (default: this machine's)", metavar="ZONE"),
        opened="list only the lines that were opened",
        limit=flag("-k --limit", "how many lines (default: 20)"),
    )
    add_call(commands, "mute", "keep a passage from being given to sessions unasked", id=_ID)
    add_call(commands, "unmute", "let it be given again", id=_ID)
    add_call(commands, "revision", "print a value that differs after any change")
