from collections.abc import Iterator
from pathlib import Path

from bethink.harnesses.claude_code import plugin
from bethink.harnesses.settings.entries import Table
from bethink.harnesses.settings.files import SettingsFile, data_in
from bethink.harnesses.settings.json_text import JsonText
from bethink.harnesses.settings.launcher import IS_WINDOWS, Launcher, is_our_server
from bethink.harnesses.settings.setup import NAME, LogFolder, Setup, folder_in, hook_entries

_MORE_EVENTS = ("SubagentStart", "PostToolUseFailure", "StopFailure", "SessionEnd")


def setup(launcher: Launcher) -> Setup:
    chosen = folder_in("CLAUDE_CONFIG_DIR")
    root = chosen or Path.home() / ".claude"
    # On Windows the shell is Git Bash or PowerShell, which quote differently. With `args` there is none.
    direct = {"command": launcher.words[0], "args": [*launcher.words[1:], "hook", "claude-code"]} if IS_WINDOWS else {}
    hooks = hook_entries(launcher, "claude-code", *_MORE_EVENTS, **direct)
    server = Table(("mcpServers", NAME), {"type": "stdio", **launcher.mcp_server()}, is_our_server)
    return Setup(
        "Claude Code",
        [
            SettingsFile(root / "settings.json", JsonText, hooks),
            SettingsFile((chosen or Path.home()) / ".claude.json", JsonText, [server]),
        ],
        [LogFolder("claude-code", root / "projects", ("*.jsonl",))],
        "Start a new session of Claude Code.",
        programs=["claude"],
        traces=[root],
        hindrances=lambda: _hindrances(root / "settings.json"),
        plugin=lambda: plugin.program(root),
    )


def _hindrances(settings: Path) -> Iterator[tuple[str, str]]:
    if data_in(settings, JsonText).get("disableAllHooks"):
        yield "Claude Code runs no hook at all", f"take disableAllHooks out of {settings}"
