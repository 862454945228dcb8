"""note, and the entries of memory."""

from __future__ import annotations

import argparse
import sys

from bethink.surfaces.cli import review
from bethink.surfaces.cli.calls import add_call, add_session_options, flag, run_call
from bethink.surfaces.cli.common import Commands, open_caller, report
from bethink.surfaces.cli.terminal import safe

PROJECT_HELP = "the project that it belongs to: a folder, its name, or all"
_FILE_HELP = "memory (what the agent must always know) or user (who the owner is)"


def register(commands: Commands) -> None:
    add_call(
        commands,
        "memory.note",
        "save a note, which recall then finds",
        run=_note,
        text=flag(help="the note, or - to read it from standard input", nargs="+"),
        type="such as decision or fact (default: note)",
        tags=flag("--tags --tag", metavar="A,B"),
        importance="from 0 to 1",
        pinned=flag("--pinned --pin"),
        project=PROJECT_HELP,
        supersedes=flag(help="the note that it replaces", metavar="ID"),
    )
    about = "read and edit what every session is told; review, history and undo"
    add_session_options(commands.add_parser("memory", help=about, description=about))
    show = add_call(commands, "memory.identity", "print the entries of memory.md and user.md", run=_show)
    show.add_argument(
        "file", nargs="?", choices=("memory", "user", "memory.md", "user.md"), metavar="FILE", help=_FILE_HELP
    )
    add_call(commands, "memory.add", "add an entry", file=_FILE_HELP, project=PROJECT_HELP)
    add_call(commands, "memory.replace", "replace an entry, named by its full text", file=_FILE_HELP)
    add_call(commands, "memory.remove", "move an entry, named by its full text, to notes.md", file=_FILE_HELP)
    about = "put new entries in the place of old ones, which move to notes.md"
    old = flag("--old", action="extend", nargs="+", metavar="ENTRY")
    new = old | flag("--new", required=False, default=[])
    add_call(commands, "memory.consolidate", about, file=_FILE_HELP, old=old, new=new)
    review.register(commands)


def _note(args: argparse.Namespace) -> None:
    if args.text == ["-"]:
        args.text = sys.stdin.buffer.read().decode(errors="replace").rstrip()
    args.tags = args.tags and ",".join(args.tags)
    run_call(args)


def _show(args: argparse.Namespace) -> None:
    with open_caller(args) as caller:
        identity = args.operation.call(caller)
    shown = getattr(identity, args.file.removesuffix(".md")) if args.file else identity
    report(
        args, shown.to_dict(), [safe(shown.text) or "There is no entry yet. Start with: bethink memory add memory TEXT"]
    )
