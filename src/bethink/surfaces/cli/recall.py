"""recall and show."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from typing import Any

from bethink.api.render import render_for_tool
from bethink.api.types.recall import Recall, Shown
from bethink.surfaces.cli.calls import add_call, flag
from bethink.surfaces.cli.common import Commands
from bethink.surfaces.cli.hits import recall_lines, shown_lines
from bethink.surfaces.cli.terminal import safe
from bethink.workspace.paths import from_here


def _split_tags(text: str) -> list[str]:
    return [tag.strip() for tag in text.split(",")]


INCLUDE_UNTRUSTED = "for a session: also fetch untrusted text, which makes the session untrusted"
FILTERS: dict[str, Any] = {
    "include_untrusted": INCLUDE_UNTRUSTED,
    "collection": flag(help="in this collection", metavar="NAME"),
    "kind": "document, turn, note, identity, moved or dropped",
    "type": "a format such as pdf, or a note's type",
    # A daemon that is asked stands in another folder.
    "path": flag(help="a file, a folder or a glob", type=from_here),
    "project": flag(help="a project's folder or name", type=from_here),
    "who": "a speaker's name, or a role such as owner, assistant, commit or output",
    "tags": flag("--tags --tag", "with all these tags", action="extend", type=_split_tags, metavar="A,B"),
    "metadata": 'added texts with these values, as in {"team": "billing"}',
    "pinned": "pinned notes",
    "importance_min": "notes at least this important",
    "since": flag(help="from a local date or time, an age such as 3d, or yesterday", metavar="WHEN"),
    "until": flag(help="up to and including one", metavar="WHEN"),
    "trusted_only": "nothing untrusted",
}


def register(commands: Commands) -> None:
    add_call(
        commands,
        "recall",
        "find the passages that answer a question",
        _found,
        aliases=["search"],
        query=flag(nargs="+"),
        limit=flag("-k --limit --top-k", "hits, from 1 to 100 (default: 10)"),
        syntax='read the query language: AND, OR, NOT, "phrases", prefix*, title: and body:',
        rerank="let the cross-encoder weigh in; slower, and often better",
        explain="show each hit's signals and their weights",
        expand="give whole passages, with their neighbours",
        min_score="leave out hits that score less",
        **FILTERS,
    )
    around = "neighbours on each side (default: 1)"
    add_call(commands, "show", "print a hit's whole passage, with its surroundings", _shown, around=around)


def _found(found: Recall, args: argparse.Namespace) -> Iterable[str]:
    return [safe(render_for_tool(found))] if args.is_session else recall_lines(found)


def _shown(shown: Shown, args: argparse.Namespace) -> Iterable[str]:
    return [safe(shown.text)] if args.is_session else shown_lines(shown)
