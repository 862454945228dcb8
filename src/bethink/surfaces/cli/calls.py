"""Makes an operation a command: its operands and flags, who may run it, `--json`, and a plain rendering."""

from __future__ import annotations

import argparse
import contextlib
import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any, get_args, get_origin

from bethink.api.listing import notices
from bethink.api.operations import OPERATIONS
from bethink.api.rows import OWNER, Parameter
from bethink.surfaces.cli.common import Commands, Run, add_command, open_caller, open_engine, report
from bethink.surfaces.cli.terminal import safe, warn

# An argument's help, or what `flag` gives. None leaves the argument out.
Tuning = str | dict[str, Any] | None
WHICH_HARNESS = "the session's harness, if several know its id"


def flag(spellings: str = "", help: str | None = None, **how: Any) -> dict[str, Any]:
    """What `add_argument` is to be told besides, or instead of, what the parameter says."""
    return {"spellings": spellings.split(), "help": help, **how}


def add_call(
    commands: Commands,
    operation: str,
    about: str,
    lines: Callable[[Any, argparse.Namespace], Iterable[str]] | None = None,
    /,
    *,
    run: Run | None = None,
    aliases: Sequence[str] = (),
    words: Sequence[str] = (),
    **tunings: Tuning,
) -> argparse.ArgumentParser:
    """`lines` words the result for a terminal, and makes it safe there. `run` replaces the whole of `run_call`."""
    row = OPERATIONS[operation]
    *group, name = words or row.words
    parser = add_command(_group(commands, group), name, run or run_call, about, aliases=aliases)
    parser.set_defaults(operation=row, lines=lines)
    offered = {name: tuning for name in row.parameters if (tuning := tunings.get(name, flag())) is not None}
    for name, tuning in offered.items():
        _add_argument(parser, name, row.parameters[name], flag(help=tuning) if isinstance(tuning, str) else tuning)
    has_own_flag = "session" in offered and not row.parameters["session"].is_positional
    if row.who == OWNER and not has_own_flag:  # Taken only so that the refusal can say why.
        parser.add_argument("--session", dest="as_session", default=argparse.SUPPRESS, help=argparse.SUPPRESS)
    elif not offered.keys() & {"session", "harness"}:
        add_session_options(parser)
    return parser


def add_the_rest(commands: Commands, only: str | None) -> None:
    """The rows that no module has worded: all, or those under one command."""
    for name, row in OPERATIONS.items():
        if row.words and only in (None, row.words[0]) and row.words[-1] not in _group(commands, row.words[:-1]).choices:
            add_call(commands, name, row.about.partition("\n")[0].replace("%", "%%"))


def _group(commands: Commands, words: list[str]) -> Commands:
    """The commands under these words, such as those of `memory`."""
    for word in words:
        parent = commands.choices.get(word) or commands.add_parser(word, help=f"see `bethink {word} --help`")
        made = [each for each in parent._actions if isinstance(each, argparse._SubParsersAction)]
        commands = made[0] if made else parent.add_subparsers(title="actions", metavar="ACTION", required=True)
    return commands


def _add_argument(parser: argparse.ArgumentParser, name: str, parameter: Parameter, tuning: dict[str, Any]) -> None:
    kind, is_required = parameter.types[-1], parameter.default is ...
    is_list = any(get_origin(each) is list for each in parameter.types)
    how: dict[str, Any] = {"metavar": name.upper()}
    if kind in (int, float):
        how = {"type": kind, "metavar": "N" if kind is int else "X"}
    elif dict in (get_origin(kind), *map(get_origin, get_args(kind))):
        how = {"type": _json_object, "metavar": "JSON"}
    if parameter.is_positional and kind is not bool and not tuning["spellings"]:
        spellings = [name]
        how["nargs"] = ("+" if is_required else "*") if is_list else (None if is_required else "?")
    else:
        spellings = tuning["spellings"] or ["--" + "no-" * (parameter.default is True) + name.replace("_", "-")]
        if kind is bool:
            how = {"action": "store_false" if spellings[0].startswith("--no-") else "store_true"}
        how |= {"dest": name, "default": None, "required": is_required} | ({"action": "append"} if is_list else {})
    parser.add_argument(*spellings, **how | {key: value for key, value in tuning.items() if key != "spellings"})


def _json_object(text: str) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            return value
    raise argparse.ArgumentTypeError(f"{text!r:.80} is not a JSON object")


def add_session_options(parser: argparse.ArgumentParser) -> None:
    how: dict[str, Any] = {"default": argparse.SUPPRESS}  # so that they may also stand before a subcommand
    about = "act as this session (its id, or a header's short form of it), within its label and clearance"
    parser.add_argument("--session", dest="as_session", metavar="S", help=about, **how)
    parser.add_argument("--harness", dest="as_harness", metavar="H", help=WHICH_HARNESS, **how)


def arguments_of(args: argparse.Namespace) -> dict[str, Any]:
    """Those that were given. Several words for one text are joined."""
    given = {}
    for name, parameter in args.operation.parameters.items():
        value = getattr(args, name, None)
        if value is not None and (value != [] or parameter.default is ...):
            given[name] = " ".join(value) if isinstance(value, list) and parameter.hint is str else value
    return given


def run_call(args: argparse.Namespace) -> None:
    row = args.operation
    with (open_engine if row.who == OWNER else open_caller)(args) as caller:
        result = row.call(caller, **arguments_of(args))
    args.is_session = caller._role == "agent"
    report(args, row.encode(result), args.lines(result, args) if args.lines else [safe(row.render(result))])
    for notice in () if args.json else notices(result):
        warn(notice)
