"""notes, mark and unmark: the commands that correct what is remembered."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from typing import Any

from bethink.api.render import render_notes
from bethink.api.types.notes import Note
from bethink.surfaces.cli.calls import WHICH_HARNESS, add_call, flag, run_call
from bethink.surfaces.cli.common import Commands
from bethink.surfaces.cli.recall import INCLUDE_UNTRUSTED
from bethink.surfaces.cli.review import history_lines
from bethink.surfaces.cli.terminal import safe

_ID = "a note's id, or its start"


def register(commands: Commands) -> None:
    listing: dict[str, Any] = {
        "limit": flag("-k --limit", "how many, latest first (default: 50)"),
        "project": "only this project's: a folder, its name, or all",
        "history": "also those that are superseded or retired",
        "include_untrusted": INCLUDE_UNTRUSTED,
    }
    parser = add_call(commands, "memory.notes", "list, update or retire notes", _notes, words=["notes"], **listing)
    parser.add_subparsers(title="actions", metavar="ACTION")  # With none, it lists.
    add_call(commands, "memory.notes", "list the notes, the latest first", _notes, **listing)
    text = flag(help="the new text, or - to read it from standard input", nargs="+")
    add_call(
        commands, "memory.update_note", "reword a note; the history keeps the old text", run=_update, id=_ID, text=text
    )
    add_call(commands, "memory.retire_note", "say that a note no longer holds", id=_ID)
    add_call(commands, "note_history", "list the changes to a note and to those it superseded", history_lines, id=_ID)
    target: dict[str, Any] = {
        "id": "a turn's id or a session's, or its start",
        "harness": flag(help=WHICH_HARNESS, metavar="H"),
    }
    about = "mark a turn or a session as wrong or abandoned"
    status = flag(help="wrong or abandoned")
    add_call(
        commands, "memory.mark", about, status=status, reason=flag(help="shown with each hit", nargs="+"), **target
    )
    add_call(commands, "memory.unmark", "take such a mark off", **target)


def _notes(found: list[Note], args: argparse.Namespace) -> Iterator[str]:
    yield safe(render_notes(found))


def _update(args: argparse.Namespace) -> None:
    if args.text == ["-"]:
        args.text = sys.stdin.buffer.read().decode(errors="replace").rstrip()
    run_call(args)
