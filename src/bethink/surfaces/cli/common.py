"""What most commands share: being registered, opening the engine and reporting."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

from bethink.api.rows import Calls
from bethink.memory.shell import require_owner, surrounding_shells
from bethink.workspace.logs import logging_to
from bethink.workspace.paths import current_folder

if TYPE_CHECKING:
    from bethink.engine import Engine

Commands: TypeAlias = "argparse._SubParsersAction[Any]"
Run = Callable[[argparse.Namespace], int | None]


def add_command(
    commands: Commands, name: str, run: Run, about: str, *, aliases: Sequence[str] = (), reports: bool = True
) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(name, aliases=aliases, help=about, description=about)
    parser.set_defaults(run=run, command=parser.prog)
    if reports:
        parser.add_argument("--json", action="store_true", help="print one JSON object")
    return parser


@contextmanager
def open_engine(args: argparse.Namespace) -> Iterator[Engine]:
    """For the owner's commands, which an agent is refused. A command that agents may use calls `open_caller`."""
    require_owner(f"`{args.command}`", acting_as=getattr(args, "as_session", None))
    with _opened(args) as engine:
        yield engine


@contextmanager
def open_caller(args: argparse.Namespace) -> Iterator[Calls]:
    """The session whose shell this is, or the one that the owner names, or else the owner.

    The calls go to a running daemon, whose models are warm, if it would give the same results.
    """
    if (named := getattr(args, "as_session", None)) is not None:
        require_owner("--session")
    if remote := _in_the_daemon(args, named):
        yield remote
        return
    with _opened(args) as engine:
        if named is None:
            yield engine.shell_session() or engine
        else:
            yield engine.session(named, getattr(args, "as_harness", None))


def _in_the_daemon(args: argparse.Namespace, named: str | None) -> Calls | None:
    from bethink.client.running import equivalent_client

    shells = surrounding_shells()
    # The log to be echoed is this process's, and a request can name only one session.
    if args.verbose or len(shells) > 1:
        return None
    client = equivalent_client(args.workspace, args.config, args.model_cache, agent=bool(shells))
    if client is None or not shells:
        return client.session(named, getattr(args, "as_harness", None)) if client and named is not None else client
    shell, folder = shells[0], current_folder() or None
    session = client.session(shell.session, shell.harness, reported=bool(shell.session), project=folder)
    for log in shell.logs:
        session.set_log(log)
    return session


@contextmanager
def _opened(args: argparse.Namespace) -> Iterator[Engine]:
    from bethink.spaces.opening import opened

    with (
        opened(args.workspace, args.config, args.model_cache) as engine,
        logging_to(engine.workspace / "logs", echo=args.verbose),
    ):
        yield engine


def report(args: argparse.Namespace, data: Mapping[str, Any], lines: Iterable[str]) -> None:
    """The data with `--json`, and else the lines, which must be safe for a terminal."""
    # JSON is ASCII alone, so that no control character of an indexed text reaches a terminal.
    for line in [json.dumps(data, indent=2)] if args.json else lines:
        print(line, flush=True)
