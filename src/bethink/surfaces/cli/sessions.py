"""sessions."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from bethink.harnesses.registry import NAMES
from bethink.surfaces.cli.common import Commands, add_command, open_caller, print_json
from bethink.surfaces.cli.recall import add_include_untrusted, session_options
from bethink.surfaces.cli.terminal import BOLD, DIM, PLACE, WARNING, safe_line, styled

if TYPE_CHECKING:
    from bethink.api.types.sessions import SessionSummary


def register(commands: Commands) -> None:
    parser = add_command(commands, "sessions", _sessions, "list conversations, each with the command that resumes it")
    parser.add_argument("-k", "--limit", type=int, default=20, metavar="N", help="how many, latest first (default 20)")
    parser.add_argument("--harness", help=f"only {', '.join(NAMES)}, chatgpt, claude-ai or plain")
    parser.add_argument("--project", help="only this project: a folder, a folder's name or a glob")
    parser.add_argument("--subagents", action="store_true", help="list subagents too")
    add_include_untrusted(parser)


def _sessions(args: argparse.Namespace) -> None:
    wanted = {name: getattr(args, name) for name in ("limit", "harness", "project", "subagents")}
    with open_caller(args) as caller:
        found = caller.sessions(**wanted, **session_options(caller, args))
    if args.json:
        print_json({"sessions": [each.to_dict() for each in found]})
    elif found:
        print("\n\n".join("\n".join(_lines(each)) for each in found))
    elif args.harness or args.project:
        print("No conversation matches.")
    else:
        print("There is no conversation yet. Start with: bethink add ~/.claude/projects")


def _lines(session: SessionSummary) -> list[str]:
    when = session.to_dict()["ended_at"][:16].replace("T", " ")
    facts = [
        f"{when} UTC",
        f"{session.harness} {session.session}",
        f"{session.turns:,} turn{'s' * (session.turns != 1)}",
    ]
    facts += filter(None, [session.project])
    lines = [styled(safe_line(session.title), BOLD), styled(safe_line("  " + " · ".join(facts)), DIM)]
    if warnings := ["untrusted"] * session.labels.untrusted + ["secret"] * (
        str(session.labels.sensitivity) == "secret"
    ):
        causes = f": {'; '.join(session.causes)}" if session.causes else ""
        lines.append(styled(safe_line(f"  {', '.join(warnings)}{causes}"), WARNING))
    if session.resume:
        lines.append(styled(safe_line(f"  {session.resume}"), PLACE))
    return lines
