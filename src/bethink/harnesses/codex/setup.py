from collections.abc import Iterator
from pathlib import Path

from bethink.harnesses.settings.entries import Table
from bethink.harnesses.settings.files import SettingsFile, data_in
from bethink.harnesses.settings.json_text import JsonText
from bethink.harnesses.settings.launcher import Launcher, is_our_server
from bethink.harnesses.settings.setup import NAME, LogFolder, Setup, folder_in, hook_entries
from bethink.harnesses.settings.toml_text import TomlText


def setup(launcher: Launcher) -> Setup:
    root = folder_in("CODEX_HOME") or Path.home() / ".codex"
    server = Table(("mcp_servers", NAME), launcher.mcp_server(), is_our_server)
    rollouts = ("*.jsonl", "*.jsonl.zst")
    archive = LogFolder("codex-archived", root / "archived_sessions", rollouts)
    return Setup(
        "Codex",
        [
            SettingsFile(root / "hooks.json", JsonText, hook_entries(launcher, "codex", "PostCompact")),
            SettingsFile(root / "config.toml", TomlText, [server]),
        ],
        [LogFolder("codex", root / "sessions", rollouts), *([archive] if archive.folder.is_dir() else [])],
        "Start Codex and trust bethink's hooks in /hooks. Until then Codex runs none of them.",
        programs=["codex"],
        traces=[root],
        hindrances=lambda: _hindrances(root / "config.toml"),
    )


def _hindrances(config: Path) -> Iterator[tuple[str, str]]:
    hooks = data_in(config, TomlText).get("hooks")
    if not (isinstance(hooks, dict) and hooks.get("state")):
        yield "Codex trusts no hook yet, and so runs none", "start Codex, and trust them in /hooks"
