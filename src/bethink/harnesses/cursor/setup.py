from pathlib import Path

from bethink.harnesses.cursor import places
from bethink.harnesses.cursor.hook import EVENTS
from bethink.harnesses.settings.entries import Default, FlatHook, Table
from bethink.harnesses.settings.files import SettingsFile
from bethink.harnesses.settings.json_text import JsonText
from bethink.harnesses.settings.launcher import Launcher, is_our_hook, is_our_server
from bethink.harnesses.settings.setup import NAME, LogFolder, Setup

_MATCHERS = {
    "postToolUse": {"matcher": "Shell|Write|StrReplace|Edit|Delete"},
    "postToolUseFailure": {"matcher": "Shell"},
}
_HOOK_SECONDS = 30  # The hook keeps its own, shorter deadline.


def setup(launcher: Launcher) -> Setup:
    root, database = Path(places.root()), Path(places.editor_database())
    handler = {"command": launcher.hook_line("cursor"), "timeout": _HOOK_SECONDS}
    hooks = [FlatHook(event, handler | _MATCHERS.get(event, {}), is_our_hook) for event in EVENTS]
    server = Table(("mcpServers", NAME), launcher.mcp_server(), is_our_server)
    return Setup(
        "Cursor",
        [
            SettingsFile(root / "hooks.json", JsonText, [Default(("version",), 1), *hooks]),
            SettingsFile(root / "mcp.json", JsonText, [server]),
        ],
        # The database first: it shows what its sessions read, so their transcripts are not doubted.
        [
            *([LogFolder("cursor-editor", database, ())] if database.is_file() else []),
            LogFolder("cursor", root / "projects", ("*/agent-transcripts/**/*.jsonl",)),
        ],
        "Restart Cursor, and approve bethink's MCP server when it asks.",
        programs=["cursor-agent", "cursor"],
        traces=[database, root / "cli-config.json", root / "projects"],
    )
