"""sessions."""

from __future__ import annotations

import argparse
from collections.abc import Iterator

from bethink.api.render import warnings
from bethink.api.types.sessions import SessionSummary
from bethink.core.wording import counted
from bethink.harnesses.registry import NAMES
from bethink.surfaces.cli.calls import add_call, flag
from bethink.surfaces.cli.common import Commands
from bethink.surfaces.cli.recall import INCLUDE_UNTRUSTED
from bethink.surfaces.cli.terminal import BOLD, DIM, PLACE, WARNING, safe_line, styled


def register(commands: Commands) -> None:
    add_call(
        commands,
        "sessions",
        "list conversations, each with the command that resumes it",
        _sessions,
        limit=flag("-k --limit", "how many, latest first (default 20)"),
        harness=f"only {', '.join(NAMES)}, chatgpt, claude-ai or plain",
        project="only this project: a folder, its name, its remote or a glob",
        subagents="list subagents too",
        include_untrusted=INCLUDE_UNTRUSTED,
    )


def _sessions(found: list[SessionSummary], args: argparse.Namespace) -> Iterator[str]:
    if found:
        yield "\n\n".join("\n".join(_lines(each)) for each in found)
    elif args.harness or args.project:
        yield "No conversation matches."
    else:
        yield "There is no conversation yet. Start with: bethink add ~/.claude/projects"


def _lines(session: SessionSummary) -> list[str]:
    when = session.to_dict()["ended_at"][:16].replace("T", " ")
    facts = [f"{when} UTC", f"{session.harness} {session.session}", counted(session.turns, "turn")]
    facts += filter(None, [session.project])
    lines = [styled(safe_line(session.title), BOLD), styled(safe_line("  " + " · ".join(facts)), DIM)]
    if words := warnings(session.labels):
        causes = f": {'; '.join(session.causes)}" if session.causes else ""
        lines.append(styled(safe_line(f"  {', '.join(words)}{causes}"), WARNING))
    if session.status:
        lines.append(styled(safe_line(f"  marked {session.status}: {session.reason}"), WARNING))
    if session.resume:
        lines.append(styled(safe_line(f"  {session.resume}"), PLACE))
    return lines
