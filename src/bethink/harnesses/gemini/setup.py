from functools import partial
from pathlib import Path

from bethink.harnesses.gemini.sessions import root
from bethink.harnesses.settings.entries import Entry, Hook, Permit, Table
from bethink.harnesses.settings.files import SettingsFile
from bethink.harnesses.settings.json_text import JsonText
from bethink.harnesses.settings.launcher import Launcher, is_our_hook, is_our_server
from bethink.harnesses.settings.setup import NAME, LogFolder, Setup

_EVENTS = ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "PreCompress", "AfterAgent", "SessionEnd")
_MATCHERS = {"AfterTool": "^(write_file|replace|run_shell_command)$", "PreCompress": "manual"}
_HOOK_MILLISECONDS = 30_000


def setup(launcher: Launcher) -> Setup:
    folder = Path(root())
    handler = {"name": NAME, "type": "command", "command": launcher.hook_line("gemini"), "timeout": _HOOK_MILLISECONDS}
    hooks = [Hook(event, handler, is_our_hook, _MATCHERS.get(event)) for event in _EVENTS]
    server = Table(("mcpServers", NAME), launcher.mcp_server(), is_our_server)
    entries: list[Entry] = [*hooks, server, Permit(("mcp", "allowed"), NAME)]
    return Setup(
        "Gemini CLI",
        [SettingsFile(folder / "settings.json", partial(JsonText, json5=True), entries)],
        [LogFolder("gemini", folder / "tmp", ("/*/chats/**/*.jsonl", "/*/chats/**/*.json"))],
        "Start a new session of Gemini CLI, in a folder that it trusts.",
        programs=["gemini"],
        traces=[folder / "projects.json", folder / "installation_id", folder / "tmp"],
    )
