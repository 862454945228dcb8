"""setup, and the hook that it registers."""

from __future__ import annotations

import argparse
import difflib
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from bethink.api.types.sync import Progress, SyncFinished
from bethink.api.types.trust import TaintSource
from bethink.core.errors import BethinkError, InvalidRequestError
from bethink.core.taint import UNKNOWN_NAME
from bethink.harnesses.registry import HARNESSES, NAMES, name_meant_by
from bethink.harnesses.settings.launcher import Launcher
from bethink.harnesses.settings.setup import Setup
from bethink.memory.shell import require_owner
from bethink.surfaces.cli.common import Commands, add_command, open_engine, report
from bethink.surfaces.cli.progress import ProgressDisplay
from bethink.surfaces.cli.terminal import safe_line, warn
from bethink.surfaces.setup.outcome import Outcome
from bethink.workspace import daemon_address
from bethink.workspace.folder import Workspace

_LIKE_A_SLIP = 0.82  # how alike a name is to a harness's, where a snippet would hide that nothing was set up
_SOURCES_SHOWN = 5

Guard = Callable[[Outcome], AbstractContextManager[object]]


def register(commands: Commands) -> None:
    parser = add_command(commands, "setup", _setup, "plug into harnesses: import their sessions, add hooks and tools")
    about = f"{', '.join(NAMES)}; or mcp, for a snippet for any MCP client (default: find them, and ask)"
    parser.add_argument("harness", metavar="HARNESS", nargs="?", help=about)
    parser.add_argument("-y", "--yes", action="store_true", help="go ahead with all that are found, without asking")
    parser.add_argument("--dry-run", action="store_true", help="say what would change, and change nothing")
    parser.add_argument("--remove", action="store_true", help="take bethink out of the harness's settings again")

    # For the help alone: `main` runs the hook itself, before any parser is built.
    about = "take a harness's event from standard input; `setup` registers this, and it always exits 0"
    parser = add_command(commands, "hook", lambda args: 0, about, reports=False)
    parser.add_argument("harness", nargs="?", choices=HARNESSES, help="default: whichever the payload shows")


def _setup(args: argparse.Namespace) -> int:
    from bethink.surfaces.setup.harnesses import setups

    launcher = Launcher.of(args.workspace, args.config, args.model_cache)
    known = setups(launcher)
    args.harness = name_meant_by(args.harness or "") or args.harness
    if args.harness is not None and args.harness not in known:
        _print_snippet(args, launcher, ", ".join(known))
        return 0
    require_owner("`bethink setup`")
    if args.harness is None:
        return _setup_those_found(args, known)
    outcome = Outcome(args.harness, known[args.harness], args.remove)
    outcome.plan()  # A malformed file stops it here.
    more, lines = ({}, []) if args.dry_run else _carry_out(args, [outcome], nullcontext)
    report(args, outcome.to_dict() | more, map(safe_line, [*outcome.lines(), *lines]))
    return 0


def _setup_those_found(args: argparse.Namespace, known: dict[str, Setup]) -> int:
    found = _found(known, args.remove)
    if not found:
        advice = f"name one: {', '.join(known)}. `bethink setup mcp` prints the settings for any other MCP client"
        said = (
            "bethink is in no harness's settings."
            if args.remove
            else f"No harness was found here. To set up, {advice}."
        )
        report(args, {"harnesses": []}, [said])
        return 0
    chosen = [each for each in found if not each.error]
    is_asking = bool(chosen) and not (args.dry_run or args.yes)
    if is_asking:
        report(args, {"harnesses": [each.to_dict() for each in found]}, _sections(found))
        if not (chosen := _ask(args, chosen)):
            print("Nothing was changed.")
            return 0
        found = [each for each in found if each.error or each in chosen]
        print()
    more, lines = _carry_out(args, chosen, _noting_failure) if chosen and not args.dry_run else ({}, [])
    data = {"harnesses": [each.to_dict() for each in found], **more}
    report(args, data, [*_sections(found), *map(safe_line, lines)])
    if failed := [each.name for each in found if each.error]:
        warn(f"{', '.join(failed)} could not be {'cleared' if args.remove else 'set up'}: mend that, and try again")
    return 2 if failed else 0


def _found(known: dict[str, Setup], removes: bool) -> list[Outcome]:
    """Those on this machine, or for a removal those that bethink is in."""
    found = [Outcome(name, harness, removes) for name, harness in known.items() if removes or harness.evidence()]
    for each in found:
        with _noting_failure(each):
            each.plan()
    return [each for each in found if each.changes or each.error or not removes]


@contextmanager
def _noting_failure(outcome: Outcome) -> Iterator[None]:
    """One harness's trouble does not stop the others."""
    try:
        yield
    except BethinkError as error:
        outcome.error = str(error)


def _sections(outcomes: list[Outcome]) -> Iterator[str]:
    for number, each in enumerate(outcomes):
        where = "" if each.is_done or each.removes else f", found at {each.harness.evidence()}"
        yield "\n" * bool(number) + safe_line(f"{each.harness.title} ({each.name}){where}")
        yield from (f"  {safe_line(line)}" for line in each.lines())


def _ask(args: argparse.Namespace, offered: list[Outcome]) -> list[Outcome]:
    names = [each.name for each in offered]
    what = "Take bethink out of" if args.remove else "Set up"
    answer = ""
    if sys.stdin and not args.json:
        some = ", or the names of some" if names[1:] else ""
        print(f"\n{what} {', '.join(names)}? [y/N{some}] ", end="", flush=True)
        with suppress(OSError, UnicodeDecodeError):
            answer = sys.stdin.readline()
        print(end="" if answer and sys.stdin.isatty() else "\n")
    if not answer:
        raise InvalidRequestError("there was no answer, so nothing was changed: add --yes, or name a harness")
    words = answer.lower().replace(",", " ").split()
    if words in (["y"], ["yes"]):
        return offered
    if words not in (["n"], ["no"]) and (unknown := [word for word in words if word not in names]):
        raise InvalidRequestError(f"{unknown[0]!r:.80} is not y, n or one of {', '.join(names)}: nothing was changed")
    return [each for each in offered if each.name in words]


def _carry_out(args: argparse.Namespace, outcomes: list[Outcome], guard: Guard) -> tuple[dict[str, Any], list[str]]:
    """Gives what is to be told of them all, as JSON and in lines."""
    if not args.remove:
        sources = _install(args, outcomes, guard)
        return {"taint_sources": [each.to_dict() for each in sources]} if sources else {}, _describe_taint(sources)
    for each in outcomes:
        with guard(each):
            each.apply()
    if _stop_daemon(Workspace(args.workspace).root):
        return {"daemon_stopped": True}, ["Stopped the daemon. A harness that still has bethink starts it again."]
    return {}, []


def _stop_daemon(workspace: Path) -> bool:
    from bethink.upkeep.daemon import kept_away, silent

    if not (daemon_address.find(workspace) or silent(workspace)):
        return False
    with kept_away(workspace) as was_running:
        return was_running


def _install(args: argparse.Namespace, outcomes: list[Outcome], guard: Guard) -> list[TaintSource]:
    from bethink.surfaces.setup.harnesses import import_logs

    # The engine opens first, so that no hook is left pointing at a workspace or a config that cannot be used.
    with open_engine(args) as engine, ProgressDisplay() as display:
        for outcome in outcomes:
            with guard(outcome):
                outcome.apply()
                for event in (event for logs in outcome.harness.logs for event in import_logs(logs, engine)):
                    if isinstance(event, Progress):
                        display.update(event)
                    elif isinstance(event, SyncFinished):
                        outcome.imported.append(event.report)
        named = (each for each in engine.memory.taint_sources(explain=True).sources if each.source != UNKNOWN_NAME)
        return [each for each in named if each.characters][:_SOURCES_SHOWN]


def _describe_taint(sources: list[TaintSource]) -> list[str]:
    if not sources:
        return []
    return [
        "",
        "What sessions said after reading these is hidden from clean sessions:",
        *(line for each in sources for line in each.text.split("\n")),
        "Nothing is trusted until you say so: bethink trust vouch SOURCE. `bethink trust` lists them all.",
    ]


def _print_snippet(args: argparse.Namespace, launcher: Launcher, known: str) -> None:
    if close := difflib.get_close_matches(args.harness.lower(), NAMES, 1, _LIKE_A_SLIP):
        raise InvalidRequestError(
            f"no harness is named {args.harness!r:.80}; did you mean {close[0]}? "
            f"There is {known}, and `bethink setup mcp` prints the settings for any other MCP client"
        )
    if args.remove:
        raise InvalidRequestError(
            f"--remove is for {known}: take bethink out of the settings of {args.harness} by hand"
        )
    print(json.dumps({"mcpServers": {"bethink": launcher.mcp_server()}}, indent=2))
    warn(
        f"put this in the MCP settings of {args.harness}; only {known} are set up for you. With no hooks to report "
        "what it reads, all that it saves is untrusted, unless you list it in trust.vouched_clients"
    )
