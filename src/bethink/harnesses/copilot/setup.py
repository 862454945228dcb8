import json
from pathlib import Path

from bethink.harnesses.copilot.hook import LOG_NAME, root
from bethink.harnesses.settings.entries import Table
from bethink.harnesses.settings.files import OwnFile, SettingsFile
from bethink.harnesses.settings.json_text import JsonText
from bethink.harnesses.settings.launcher import Launcher, is_our_server
from bethink.harnesses.settings.setup import NAME, LogFolder, Setup

_EVENTS = """sessionStart subagentStart userPromptTransformed preToolUse postToolUse preCompact agentStop sessionEnd"""
_MATCHERS = {"postToolUse": {"matcher": "bash|powershell|create|edit|apply_patch|str_replace_editor"}}
_HOOK_SECONDS = 30


def setup(launcher: Launcher) -> Setup:
    folder = Path(root())
    handler = {
        "type": "command",
        "bash": launcher.hook_line("copilot", powershell=False),
        "powershell": launcher.hook_line("copilot", powershell=True),
        "timeoutSec": _HOOK_SECONDS,
    }
    hooks = {"version": 1, "hooks": {event: [handler | _MATCHERS.get(event, {})] for event in _EVENTS.split()}}
    server = Table(("mcpServers", NAME), {"type": "local", **launcher.mcp_server(), "tools": ["*"]}, is_our_server)
    return Setup(
        "GitHub Copilot CLI",
        [
            OwnFile(folder / "hooks" / f"{NAME}.json", json.dumps(hooks, indent=2).encode() + b"\n"),
            SettingsFile(folder / "mcp-config.json", JsonText, [server]),
        ],
        [LogFolder("copilot", folder / "session-state", (f"/*/{LOG_NAME}", "/*.jsonl"))],
        "Start a new session of GitHub Copilot CLI.",
        traces=[folder / "config.json", folder / "session-state"],
    )
