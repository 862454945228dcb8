"""recall and show."""

from __future__ import annotations

import argparse
from typing import Any

from bethink.surfaces.cli.common import (
    Caller,
    Commands,
    add_command,
    add_session_options,
    is_session,
    open_caller,
    print_json,
)
from bethink.surfaces.cli.terminal import safe
from bethink.workspace.paths import from_here

_FLAGS = {
    "syntax": 'read the query language: AND, OR, NOT, "phrases", prefix*, title: and body:',
    "rerank": "let the cross-encoder weigh in; slower, and often better",
    "explain": "show each hit's signals and their weights",
    "expand": "give whole passages, with their neighbours",
}
_NAMED_FILTERS = {
    "collection": ("NAME", "in this collection"),
    "kind": ("KIND", "document, turn, note, identity, moved or dropped"),
    "type": ("TYPE", "a format such as pdf, or a note's type"),
    "path": ("PATH", "a file, a folder or a glob"),
    "project": ("PROJECT", "a project's folder or name"),
    "who": ("WHO", "a speaker's name, or a role such as owner, assistant, commit or output"),
}
_OTHER_FILTERS = ("tags", "pinned", "importance_min", "since", "until", "trusted_only")


def register(commands: Commands) -> None:
    recall = add_command(commands, "recall", _recall, "find the passages that answer a question", aliases=["search"])
    recall.add_argument("query", nargs="+", metavar="QUERY")
    recall.add_argument("-k", "--limit", "--top-k", type=int, metavar="N", help="hits, from 1 to 100 (default: 10)")
    for name, about in _FLAGS.items():
        recall.add_argument(f"--{name}", action="store_true", help=about)
    recall.add_argument("--min-score", type=float, metavar="X", help="leave out hits that score less")
    add_include_untrusted(recall)
    add_session_options(recall)
    add_filters(recall)

    show = add_command(commands, "show", _show, "print a hit's whole passage, with its surroundings")
    show.add_argument("id", metavar="ID")
    show.add_argument("--around", type=int, default=1, metavar="N", help="neighbours on each side (default: 1)")
    add_session_options(show)


def add_include_untrusted(parser: argparse.ArgumentParser) -> None:
    about = "for a session: also fetch untrusted text, which makes the session untrusted"
    parser.add_argument("--include-untrusted", action="store_true", help=about)


def session_options(caller: Caller, args: argparse.Namespace) -> dict[str, Any]:
    """The owner is given untrusted text without asking."""
    return {"include_untrusted": args.include_untrusted} if is_session(caller) else {}


def add_filters(parser: argparse.ArgumentParser) -> None:
    filters = parser.add_argument_group("filters")
    for name, (metavar, about) in _NAMED_FILTERS.items():
        filters.add_argument(f"--{name}", action="append", metavar=metavar, help=about)
    filters.add_argument(
        "--tags", "--tag", action="extend", type=_split_tags, metavar="A,B", help="with all these tags"
    )
    filters.add_argument("--pinned", action="store_true", default=None, help="pinned notes")
    filters.add_argument("--importance-min", type=float, metavar="X", help="notes at least this important")
    filters.add_argument("--since", metavar="WHEN", help="from a date or time (UTC), or an age such as 7d")
    filters.add_argument("--until", metavar="WHEN", help="up to and including one")
    filters.add_argument("--trusted-only", action="store_true", help="nothing untrusted")


def filters_of(args: argparse.Namespace) -> dict[str, Any]:
    filters = {name: getattr(args, name) for name in (*_NAMED_FILTERS, *_OTHER_FILTERS)}
    for name in ("path", "project"):  # A daemon that is asked stands in another folder.
        filters[name] = filters[name] and [from_here(path) for path in filters[name]]
    return filters


def _split_tags(text: str) -> list[str]:
    return [tag.strip() for tag in text.split(",")]


def _recall(args: argparse.Namespace) -> None:
    from bethink.api.render import render_for_tool
    from bethink.surfaces.cli.hits import print_recall

    options = {name: getattr(args, name) for name in (*_FLAGS, "min_score")} | filters_of(args)
    with open_caller(args) as caller:
        found = caller.recall(" ".join(args.query), args.limit, **options, **session_options(caller, args))
    if args.json:
        print_json(found.to_dict())
    elif is_session(caller):
        print(safe(render_for_tool(found)))
    else:
        print_recall(found)


def _show(args: argparse.Namespace) -> None:
    from bethink.surfaces.cli.hits import print_shown

    with open_caller(args) as caller:
        shown = caller.show(args.id, around=args.around)
    if args.json:
        print_json(shown.to_dict())
    elif is_session(caller):
        print(safe(shown.text))
    else:
        print_shown(shown)
