import os
from functools import partial
from pathlib import Path

from bethink.harnesses.plugins.files import described_tools, json_file, plugin_files
from bethink.harnesses.settings.entries import Permit, Table
from bethink.harnesses.settings.files import SettingsFile
from bethink.harnesses.settings.json_text import JsonText
from bethink.harnesses.settings.launcher import Launcher
from bethink.harnesses.settings.setup import NAME, LogFolder, Setup, folder_in

_PROFILES = ("coding", "messaging")
_FOR_CODE = ("bethink_why", "bethink_brief", "bethink_handoff")


def setup(launcher: Launcher) -> Setup:
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    name = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
    root = folder_in("OPENCLAW_STATE_DIR") or (folder_in("OPENCLAW_HOME") or Path.home()) / name
    entry = Table(("plugins", "entries", NAME), {"enabled": True, "hooks": {"allowConversationAccess": True}})
    settings = folder_in("OPENCLAW_CONFIG_PATH") or root / "openclaw.json"
    plugin = root / "extensions" / NAME
    return Setup(
        "OpenClaw",
        [
            *plugin_files("openclaw", plugin, launcher, compact=False),
            json_file(plugin / "openclaw.plugin.json", _manifest(launcher)),
            SettingsFile(settings, partial(JsonText, json5=True), [entry, Permit(("plugins", "allow"), NAME)]),
        ],
        [LogFolder("openclaw", root / "agents", ("*/sessions/*.jsonl*", "*/agent/openclaw-agent.sqlite"))],
        "Restart the gateway: openclaw gateway restart",
        programs=["openclaw"],
        traces=[root],
    )


def _manifest(launcher: Launcher) -> dict[str, object]:
    names = [tool["name"] for tool in described_tools(launcher)]
    return {
        "id": NAME,
        "name": NAME,
        "description": "Recall from your documents, notes and past conversations, beside OpenClaw's own memory.",
        "activation": {"onStartup": True},
        "contracts": {"tools": names},
        "toolMetadata": {name: {"profiles": ["coding"] if name in _FOR_CODE else _PROFILES} for name in names},
        "configSchema": {"type": "object", "additionalProperties": False},
    }
