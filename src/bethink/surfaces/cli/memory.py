"""note, memory and forget."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from bethink.surfaces.cli import review
from bethink.surfaces.cli.common import (
    AnyActions,
    Commands,
    Run,
    actions_of,
    add_command,
    add_session_options,
    open_caller,
    print_json,
)
from bethink.surfaces.cli.terminal import safe, safe_line

if TYPE_CHECKING:
    from bethink.api.types.memory import Saved

_FILE_HELP = "memory (what the agent must always know) or user (who the owner is)"


def register(commands: Commands) -> None:
    note = add_command(commands, "note", _note, "save a note, which recall then finds")
    note.add_argument("text", nargs="+", metavar="TEXT", help="the note, or - to read it from standard input")
    note.add_argument("--type", help="such as decision or fact (default: note)")
    note.add_argument("--tags", "--tag", action="append", metavar="A,B")
    note.add_argument("--importance", type=float, metavar="X", help="from 0 to 1")
    note.add_argument("--pinned", "--pin", action="store_true")
    note.add_argument("--project", help="a project's folder or name")
    add_session_options(note)

    about = "read and edit what every session is told; review, history and undo"
    memory = commands.add_parser("memory", help=about, description=about)
    add_session_options(memory)
    actions = memory.add_subparsers(title="actions", metavar="ACTION", required=True)
    _register_actions(actions)
    review.register(actions, commands)


def _register_actions(actions: Commands) -> None:
    def edit(name: str, run: Run, about: str, *texts: str) -> argparse.ArgumentParser:
        parser = add_command(actions, name, run, about)
        parser.add_argument("file", metavar="FILE", help=_FILE_HELP)
        for text in texts:
            parser.add_argument(text, metavar=text.upper())
        add_session_options(parser)
        return parser

    show = add_command(actions, "show", _show, "print the entries of memory.md and user.md")
    show.add_argument(
        "file", nargs="?", choices=("memory", "user", "memory.md", "user.md"), metavar="FILE", help=_FILE_HELP
    )
    add_session_options(show)
    edit("add", _saving(lambda memory, args: memory.add(args.file, args.text)), "add an entry", "text")
    replace = _saving(lambda memory, args: memory.replace(args.file, args.old, args.new))
    edit("replace", replace, "replace an entry, named by its full text", "old", "new")
    remove = _saving(lambda memory, args: memory.remove(args.file, args.old))
    edit("remove", remove, "move an entry, named by its full text, to notes.md", "old")
    consolidate = _saving(lambda memory, args: memory.consolidate(args.file, args.old, args.new))
    parser = edit("consolidate", consolidate, "put new entries in the place of old ones, which move to notes.md")
    parser.add_argument("--old", action="extend", nargs="+", required=True, metavar="ENTRY")
    parser.add_argument("--new", action="extend", nargs="+", default=[], metavar="ENTRY")


def _saving(action: Callable[[AnyActions, argparse.Namespace], Saved]) -> Run:
    def run(args: argparse.Namespace) -> None:
        with open_caller(args) as caller:
            saved = action(actions_of(caller), args)
        if args.json:
            print_json(saved.to_dict())
        else:
            print(safe_line(saved.text))

    return run


def _note(args: argparse.Namespace) -> None:
    text = sys.stdin.buffer.read().decode(errors="replace").rstrip() if args.text == ["-"] else " ".join(args.text)
    is_here = args.project and args.project.split(os.sep)[0] in (".", "..")
    options = {
        "tags": args.tags and ",".join(args.tags),
        "project": os.path.realpath(args.project) if is_here else args.project,
        **{name: getattr(args, name) for name in ("type", "importance", "pinned")},
    }
    _saving(lambda memory, _: memory.note(text, **options))(args)


def _show(args: argparse.Namespace) -> None:
    with open_caller(args) as caller:
        identity = actions_of(caller).identity()
    shown = getattr(identity, args.file.removesuffix(".md")) if args.file else identity
    if args.json:
        print_json(shown.to_dict())
    else:
        print(safe(shown.text) or "There is no entry yet. Start with: bethink memory add memory TEXT")
