from pathlib import Path

from bethink.harnesses.settings.entries import Table
from bethink.harnesses.settings.files import SettingsFile
from bethink.harnesses.settings.json_text import JsonText
from bethink.harnesses.settings.launcher import Launcher, is_our_server
from bethink.harnesses.settings.setup import NAME, LogFolder, Setup, folder_in, hook_entries


def setup(launcher: Launcher) -> Setup:
    chosen = folder_in("CLAUDE_CONFIG_DIR")
    root = chosen or Path.home() / ".claude"
    hooks = hook_entries(launcher, "claude-code", "SubagentStart", "PostToolUseFailure", "SessionEnd")
    server = Table(("mcpServers", NAME), {"type": "stdio", **launcher.mcp_server()}, is_our_server)
    return Setup(
        "Claude Code",
        [
            SettingsFile(root / "settings.json", JsonText, hooks),
            SettingsFile((chosen or Path.home()) / ".claude.json", JsonText, [server]),
        ],
        [LogFolder("claude-code", root / "projects", ("*.jsonl",))],
        "Start a new session of Claude Code.",
    )
