"""What each harness needs, and where it keeps its settings and its logs."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

from bethink.errors import StorageError
from bethink.paths import printable_path
from bethink.surfaces.mcp import tools
from bethink.surfaces.setup.entries import Hook, Permit, Table
from bethink.surfaces.setup.files import Change, OwnFile, SettingsFile
from bethink.surfaces.setup.json_text import JsonText
from bethink.surfaces.setup.launcher import Launcher, is_our_hook, is_our_server
from bethink.surfaces.setup.toml_text import TomlText

if TYPE_CHECKING:
    from bethink.api.types.sync import SyncEvent
    from bethink.engine import Engine

NAME = "bethink"  # of the MCP server and the plugin; the policy knows bethink's own tools by it

_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact", "Stop")
_MATCHERS = {"PostToolUse": "Write|Edit|MultiEdit|NotebookEdit|Bash|apply_patch"}  # the tools that write files
_HOOK_SECONDS = 30  # The hook keeps its own, shorter deadline.

_PLUGIN_FILES = ("package.json", "openclaw.plugin.json", "index.js", "hook.js", "mcp.js")


@dataclass(frozen=True)
class Logs:
    """A folder of conversation logs. The files beside them hold what tools fetched, so only `include` is read."""

    collection: str
    folder: Path
    include: tuple[str, ...]

    def import_into(self, engine: Engine) -> Iterator[SyncEvent]:
        """By keyword only. A collection that the owner has made of the folder keeps its name, labels and globs."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # so that the first session is seen
        except OSError as error:
            raise StorageError(f"cannot create {self.folder}: {error.strerror}") from error
        paths = {each.name: each.path for each in engine.status().collections}
        for name, path in paths.items():
            if path == printable_path(os.path.realpath(self.folder)):
                return engine.sync_stream(name, embed=False)
        names = (self.collection, *(f"{self.collection}-{number}" for number in range(2, len(paths) + 2)))
        free = next(name for name in names if name not in paths)
        return engine.add_stream(self.folder, free, include=self.include, embed=False)


@dataclass(frozen=True)
class Harness:
    title: str
    files: Sequence[SettingsFile | OwnFile]
    logs: Sequence[Logs]
    next_step: str

    def installation(self) -> list[Change]:
        return [change for file in self.files for change in file.installation()]

    def removal(self) -> list[Change]:
        return [change for file in reversed(self.files) for change in file.removal()]

    def apply(self, changes: Sequence[Change]) -> None:
        """Make all of the changes or, if one fails, none."""
        with contextlib.ExitStack() as undoing:
            for change in changes:
                change.make()
                undoing.callback(Change(change.path, change.new, change.old).make)
            undoing.pop_all()
        for folder in {file.path.parent for file in self.files if isinstance(file, OwnFile)}:
            with contextlib.suppress(OSError):  # It goes only if it is empty.
                folder.rmdir()


def _claude_code(launcher: Launcher) -> Harness:
    chosen = _folder_in("CLAUDE_CONFIG_DIR")
    root = chosen or Path.home() / ".claude"
    hooks = _hooks(launcher, "claude-code", (*_EVENTS, "SubagentStart", "SessionEnd"))
    server = Table(("mcpServers", NAME), {"type": "stdio", **launcher.mcp_server()}, is_our_server)
    return Harness(
        "Claude Code",
        [
            SettingsFile(root / "settings.json", JsonText, hooks),
            SettingsFile((chosen or Path.home()) / ".claude.json", JsonText, [server]),
        ],
        [Logs("claude-code", root / "projects", ("*.jsonl",))],
        "Start a new session of Claude Code.",
    )


def _codex(launcher: Launcher) -> Harness:
    root = _folder_in("CODEX_HOME") or Path.home() / ".codex"
    server = Table(("mcp_servers", NAME), launcher.mcp_server(), is_our_server)
    rollouts = ("*.jsonl", "*.jsonl.zst")
    archive = Logs("codex-archived", root / "archived_sessions", rollouts)
    return Harness(
        "Codex",
        [
            SettingsFile(root / "hooks.json", JsonText, _hooks(launcher, "codex", (*_EVENTS, "PostCompact"))),
            SettingsFile(root / "config.toml", TomlText, [server]),
        ],
        [Logs("codex", root / "sessions", rollouts), *([archive] if archive.folder.is_dir() else [])],
        "Start Codex and trust bethink's hooks in /hooks. Until then Codex runs none of them.",
    )


def _openclaw(launcher: Launcher) -> Harness:
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    name = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
    root = _folder_in("OPENCLAW_STATE_DIR") or (_folder_in("OPENCLAW_HOME") or Path.home()) / name
    entry = Table(("plugins", "entries", NAME), {"enabled": True, "hooks": {"allowConversationAccess": True}})
    settings = _folder_in("OPENCLAW_CONFIG_PATH") or root / "openclaw.json"
    return Harness(
        "OpenClaw",
        [
            *(OwnFile(root / "extensions" / NAME / file, content) for file, content in _plugin(launcher).items()),
            SettingsFile(settings, partial(JsonText, json5=True), [entry, Permit(("plugins", "allow"), NAME)]),
        ],
        [Logs("openclaw", root / "agents", ("*/sessions/*.jsonl*", "*/agent/openclaw-agent.sqlite"))],
        "Restart the gateway: openclaw gateway restart",
    )


HARNESSES: dict[str, Callable[[Launcher], Harness]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "openclaw": _openclaw,
}


def _hooks(launcher: Launcher, harness: str, events: Sequence[str]) -> list[Hook]:
    handler = {"type": "command", "command": launcher.hook_line(harness), "timeout": _HOOK_SECONDS}
    return [Hook(event, handler, is_our_hook, _MATCHERS.get(event)) for event in events]


def _plugin(launcher: Launcher) -> dict[str, bytes]:
    # OpenClaw's own memory has the names memory_search and memory_get.
    described = [
        {
            "name": f"{NAME}_{tool.name.removeprefix('memory_')}",
            "mcpName": tool.name,
            "label": tool.title,
            "description": tool.description,
            "parameters": tool.input_schema,
        }
        for tool in tools.TOOLS
    ]
    source = resources.files(__package__) / "openclaw_plugin"
    installation = json.dumps({"command": launcher.words, "tools": described}, indent=2) + "\n"
    return {"installation.json": installation.encode()} | {name: (source / name).read_bytes() for name in _PLUGIN_FILES}


def _folder_in(variable: str) -> Path | None:
    value = os.environ.get(variable, "").strip()
    return Path(os.path.abspath(os.path.expanduser(value))) if value else None
