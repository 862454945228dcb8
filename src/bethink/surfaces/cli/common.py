"""What most commands share: being registered, opening the engine and reporting."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from bethink.engine import Engine

Commands: TypeAlias = "argparse._SubParsersAction[Any]"
Run = Callable[[argparse.Namespace], int | None]


def add_command(
    commands: Commands, name: str, run: Run, about: str, *, aliases: Sequence[str] = (), reports: bool = True
) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(name, aliases=aliases, help=about, description=about)
    parser.set_defaults(run=run)
    if reports:
        parser.add_argument("--json", action="store_true", help="print one JSON object")
    return parser


@contextmanager
def open_engine(args: argparse.Namespace) -> Iterator[Engine]:
    from bethink.engine import Engine
    from bethink.logs import logging_to

    with (
        Engine.open(args.workspace, config=args.config, model_cache=args.model_cache) as engine,
        logging_to(engine.workspace / "logs", echo=args.verbose),
    ):
        yield engine


def print_json(data: Mapping[str, Any]) -> None:
    # ASCII alone, so that no control character of an indexed text reaches a terminal.
    print(json.dumps(data, indent=2))
