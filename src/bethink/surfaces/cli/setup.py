"""setup, and the hook that it registers."""

from __future__ import annotations

import argparse
import difflib
import json
from pathlib import Path
from typing import Any

from bethink.api.types.sync import Progress, SyncFinished, SyncReport
from bethink.api.types.trust import TaintSource
from bethink.core.errors import InvalidRequestError
from bethink.core.taint import UNKNOWN_NAME
from bethink.core.wording import counted
from bethink.harnesses.registry import HARNESSES, NAMES
from bethink.harnesses.settings.files import FileEdit
from bethink.harnesses.settings.launcher import Launcher
from bethink.harnesses.settings.setup import Setup
from bethink.memory.shell import require_owner
from bethink.surfaces.cli.common import Commands, add_command, open_engine, report
from bethink.surfaces.cli.progress import ProgressDisplay
from bethink.surfaces.cli.terminal import safe_line, warn
from bethink.workspace import daemon_address
from bethink.workspace.folder import Workspace

# These get a snippet. Any other name is more likely a slip, after which nothing would be set up.
_MCP_CLIENTS = (
    *("mcp", "other", "another", "generic"),
    *("amp", "claude-desktop", "cline", "continue", "copilot", "cursor", "gemini", "gemini-cli", "goose"),
    *("jetbrains", "kiro", "lm-studio", "opencode", "roo-code", "vscode", "windsurf", "zed"),
)

_SOURCES_SHOWN = 5


def register(commands: Commands) -> None:
    parser = add_command(commands, "setup", _setup, "plug into a harness: import its sessions, add hooks and tools")
    parser.add_argument(
        "harness", metavar="HARNESS", help=f"{', '.join(NAMES)}; or mcp, for a snippet for any MCP client"
    )
    parser.add_argument("--dry-run", action="store_true", help="say what would change, and change nothing")
    parser.add_argument("--remove", action="store_true", help="take bethink out of the harness's settings again")

    # For the help alone: `main` runs the hook itself, before any parser is built.
    about = "take a harness's event from standard input; `setup` registers this, and it always exits 0"
    parser = add_command(commands, "hook", lambda args: 0, about, reports=False)
    parser.add_argument("harness", nargs="?", choices=HARNESSES, help="default: whichever the payload shows")


def _setup(args: argparse.Namespace) -> None:
    from bethink.surfaces.setup.harnesses import setups

    launcher = Launcher.of(args.workspace, args.config, args.model_cache)
    if args.harness not in (known := setups(launcher)):
        _print_snippet(args, launcher, ", ".join(known))
        return
    require_owner("`bethink setup`")
    harness = known[args.harness]
    changes = harness.removal() if args.remove else harness.installation()  # A malformed file stops it here.
    imported: list[SyncReport] = []
    sources: list[TaintSource] = []
    stopped = False
    if args.remove and not args.dry_run:
        harness.apply(changes)
        stopped = _stop_daemon(Workspace(args.workspace).root)
    elif not args.dry_run:
        changes, imported, sources = _install(args, harness)
    outcome = args, harness, changes, imported
    as_json = _as_json(*outcome) | ({"taint_sources": [each.to_dict() for each in sources]} if sources else {})
    lines = [*_describe(*outcome), *_describe_taint(sources)]
    lines += ["Stopped the daemon. A harness that still has bethink starts it again."] * stopped
    report(args, as_json | ({"daemon_stopped": True} if stopped else {}), map(safe_line, lines))


def _stop_daemon(workspace: Path) -> bool:
    from bethink.upkeep.daemon import kept_away, silent

    if not (daemon_address.find(workspace) or silent(workspace)):
        return False
    with kept_away(workspace) as was_running:
        return was_running


def _install(args: argparse.Namespace, harness: Setup) -> tuple[list[FileEdit], list[SyncReport], list[TaintSource]]:
    from bethink.surfaces.setup.harnesses import import_logs

    imported = []
    # The engine opens first, so that no hook is left pointing at a workspace or a config that cannot be used.
    with open_engine(args) as engine, ProgressDisplay() as display:
        changes = harness.installation()  # afresh, since a running harness rewrites its files often
        harness.apply(changes)
        for event in (event for logs in harness.logs for event in import_logs(logs, engine)):
            if isinstance(event, Progress):
                display.update(event)
            elif isinstance(event, SyncFinished):
                imported.append(event.report)
        named = (each for each in engine.memory.taint_sources(explain=True).sources if each.source != UNKNOWN_NAME)
        return changes, imported, [each for each in named if each.characters][:_SOURCES_SHOWN]


def _as_json(
    args: argparse.Namespace, harness: Setup, changes: list[FileEdit], imported: list[SyncReport]
) -> dict[str, Any]:
    return {
        "harness": args.harness,
        "dry_run": args.dry_run,
        "changes": [{"path": str(change.path), "action": change.action} for change in changes],
        "logs": [] if args.remove else [str(logs.folder) for logs in harness.logs],
        "imported": [done.to_dict() for done in imported],
        "next": None if args.remove else harness.next_step,
    }


def _describe(
    args: argparse.Namespace, harness: Setup, changes: list[FileEdit], imported: list[SyncReport]
) -> list[str]:
    lines = [f"would {each.action} {each.path}" if args.dry_run else f"{each.action}d {each.path}" for each in changes]
    if not changes:
        lines.append(f"bethink is {'not' if args.remove else 'already'} in the settings of {harness.title}.")
    if args.remove:
        return [
            *lines,
            "Its conversations stay indexed, and `bethink sync` reads new ones, until you `bethink remove` them.",
        ]
    if args.dry_run:
        return lines + [f"would import the conversations in {logs.folder}" for logs in harness.logs]
    for logs, done in zip(harness.logs, imported, strict=True):
        read = f"{counted(done.added + done.updated, 'log')} ({counted(done.passages, 'passage')})"
        skipped = f"; `bethink status` lists the {len(done.skipped):,} skipped" if done.skipped else ""
        lines.append(f"imported {read} from {logs.folder}{skipped}")
    if any(done.vectors_missing for done in imported):
        lines.append("Keyword recall works now. The daemon makes the vectors once a session starts it.")
    return [*lines, harness.next_step]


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
    if args.harness.lower() not in _MCP_CLIENTS and args.harness not in NAMES:
        close = difflib.get_close_matches(args.harness.lower(), [*NAMES, *_MCP_CLIENTS], 1)
        raise InvalidRequestError(
            f"no harness is named {args.harness!r:.80}{f'; did you mean {close[0]}?' if close else '.'} "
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
