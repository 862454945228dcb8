import json
import os
from functools import partial
from importlib import resources
from pathlib import Path

from bethink.harnesses.settings.entries import Permit, Table
from bethink.harnesses.settings.files import OwnFile, SettingsFile
from bethink.harnesses.settings.json_text import JsonText
from bethink.harnesses.settings.launcher import Launcher
from bethink.harnesses.settings.setup import NAME, LogFolder, Setup, folder_in

_PLUGIN_FILES = ("package.json", "openclaw.plugin.json", "index.js", "hook.js", "mcp.js")


def setup(launcher: Launcher) -> Setup:
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    name = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
    root = folder_in("OPENCLAW_STATE_DIR") or (folder_in("OPENCLAW_HOME") or Path.home()) / name
    entry = Table(("plugins", "entries", NAME), {"enabled": True, "hooks": {"allowConversationAccess": True}})
    settings = folder_in("OPENCLAW_CONFIG_PATH") or root / "openclaw.json"
    return Setup(
        "OpenClaw",
        [
            *(OwnFile(root / "extensions" / NAME / file, content) for file, content in _plugin(launcher).items()),
            SettingsFile(settings, partial(JsonText, json5=True), [entry, Permit(("plugins", "allow"), NAME)]),
        ],
        [LogFolder("openclaw", root / "agents", ("*/sessions/*.jsonl*", "*/agent/openclaw-agent.sqlite"))],
        "Restart the gateway: openclaw gateway restart",
        programs=["openclaw"],
        traces=[root],
    )


def _plugin(launcher: Launcher) -> dict[str, bytes]:
    # OpenClaw's own memory has the names memory_search and memory_get.
    described = [{"name": f"{NAME}_{tool['mcpName'].removeprefix('memory_')}", **tool} for tool in launcher.tools]
    source = resources.files(__package__) / "plugin"
    installation = json.dumps({"command": launcher.words, "tools": described}, indent=2) + "\n"
    return {"installation.json": installation.encode()} | {name: (source / name).read_bytes() for name in _PLUGIN_FILES}
