"""The files of an installed plugin."""

from __future__ import annotations

import json
from importlib import resources
from pathlib import Path
from typing import Any

from bethink.harnesses.settings.files import OwnFile
from bethink.harnesses.settings.launcher import Launcher
from bethink.harnesses.settings.setup import NAME


def described_tools(launcher: Launcher) -> list[dict[str, Any]]:
    """A harness's own memory may have the names memory_search and memory_get."""
    return [{"name": f"{NAME}_{tool['mcpName'].removeprefix('memory_')}", **tool} for tool in launcher.tools]


def plugin_files(harness: str, folder: Path, launcher: Launcher, *, compact: bool = True) -> list[OwnFile]:
    """The shared scripts, those in the harness's `plugin` folder, and what tells them how to run bethink."""
    places = resources.files(__package__), resources.files("bethink.harnesses") / harness / "plugin"
    sources = (each for place in places for each in place.iterdir() if each.name.endswith((".js", ".json")))
    installation = {"harness": harness, "command": launcher.words, "compact": compact}
    return [
        json_file(folder / "installation.json", installation | {"tools": described_tools(launcher)}),
        *(OwnFile(folder / each.name, each.read_bytes()) for each in sorted(sources, key=lambda each: each.name)),
    ]


def json_file(path: Path, data: object) -> OwnFile:
    return OwnFile(path, f"{json.dumps(data, indent=2)}\n".encode())
