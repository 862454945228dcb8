"""brief, handoff and why."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator

from bethink.api.types.briefing import Briefing
from bethink.surfaces.cli.calls import WHICH_HARNESS, add_call, flag
from bethink.surfaces.cli.common import Commands
from bethink.surfaces.cli.terminal import safe


def register(commands: Commands) -> None:
    add_call(
        commands,
        "brief",
        "print what a new session in this project is told of the last ones",
        _briefing,
        project=_folder("a project's folder or name (default: this folder)"),
        branch="prefer the sessions on this branch (default: the one that is checked out)",
    )
    handoff = add_call(
        commands,
        "handoff",
        "print one session's requests, changes and outcome, for another agent to go on from",
        session="its id, or a header's short form of it",
        harness=WHICH_HARNESS,
    )
    about = "act as this session, within its label and clearance"
    handoff.add_argument("--session", dest="as_session", metavar="S", default=argparse.SUPPRESS, help=about)
    add_call(
        commands,
        "why",
        "list the sessions that changed a file, with the request and conclusion of each",
        path="a file or a folder, which need not exist any more",
        project=_folder("the folder that a relative path starts from (default: this one)"),
        limit=flag("-k --limit", "how many sessions, latest first (default 5)"),
    )


def _folder(about: str) -> dict[str, object]:
    """Made absolute here, since a daemon may answer."""
    return flag(help=about, default=".", type=lambda name: os.path.abspath(name) if os.path.isdir(name) else name)


def _briefing(found: Briefing, args: argparse.Namespace) -> Iterator[str]:
    yield safe(found.text) or "There is no earlier session in this project, and no pinned note."
