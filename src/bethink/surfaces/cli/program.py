"""Parses the command line, runs the command, and turns expected failures into one line and status 2."""

from __future__ import annotations

import argparse
import importlib
import io
import os
import sys
from collections.abc import Iterator
from typing import Any, NoReturn

import bethink
from bethink.core.errors import BethinkError, InvalidRequestError
from bethink.surfaces.cli.calls import add_the_rest
from bethink.surfaces.cli.terminal import report_failure, warn

_MODULES = (
    "indexing",
    "recall",
    "ask",
    "sessions",
    "briefing",
    "memory",
    "notes",
    "oversight",
    "apps",
    "serve",
    "spaces",
    "ui",
    "setup",
    "upkeep",
    "exchange",
    "eval",
    "lexical",
)

_EXAMPLE = """\
example:
  bethink add ~/notes
  bethink recall "why did we leave Kafka?"
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InvalidRequestError(f"{message} (see `{self.prog} --help`)")


def build_parser(wanted: str | None = None) -> argparse.ArgumentParser:
    """With every command, or only as many as it takes to have the `wanted` one, which is quicker."""
    parser = _Parser(
        prog="bethink",
        description="Local memory for AI agents: documents, conversations and notes, recalled with their sources.",
        epilog=_EXAMPLE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"bethink {bethink.__version__}")
    _add_global_options(parser, shown=True)
    parser.set_defaults(workspace=None, space=None, config=None, model_cache=None, verbose=False)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _MODULES:
        importlib.import_module(f"{__package__}.{name}").register(commands)
        if wanted in commands.choices:
            break
    add_the_rest(commands, wanted if wanted in commands.choices else None)
    for command in subcommands(parser):
        _add_global_options(command, shown=False)
    # A shortened flag that works today would stop working when a similar one is added.
    for each in (parser, *subcommands(parser)):
        each.allow_abbrev = False
    return parser


def subcommands(parser: argparse.ArgumentParser) -> Iterator[argparse.ArgumentParser]:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in dict.fromkeys(action.choices.values()):
                yield command
                yield from subcommands(command)


def _add_global_options(parser: argparse.ArgumentParser, *, shown: bool) -> None:
    """They may stand before the command or after it."""

    def add(*flags: str, about: str, **how: Any) -> None:
        parser.add_argument(*flags, help=about if shown else argparse.SUPPRESS, default=argparse.SUPPRESS, **how)

    add("--workspace", metavar="DIR", about="where all is kept (default: $BETHINK_WORKSPACE, else your data folder)")
    add("--space", metavar="NAME", about="work in one user's memory within the workspace, which is made if need be")
    add("--config", metavar="FILE", about="the settings (default: config.toml in the workspace)")
    add("--model-cache", metavar="DIR", about="where models are kept (default: $BETHINK_MODEL_CACHE, else your cache)")
    add("-v", "--verbose", action="store_true", about="also print the diagnostic log")


def run(words: list[str], command: str | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = build_parser(command).parse_args(words)
        if args.space is not None:
            from bethink.surfaces.cli.spaces import enter_space

            enter_space(args)
        status: int = args.run(args) or 0
        sys.stdout.flush()
    except BethinkError as error:
        report_failure(error)
        return 2
    except KeyboardInterrupt:
        warn("interrupted; what was finished is kept")
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status
