"""Each harness's set-up for this installation, and the import of its logs."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from bethink.api.types.sync import NOTHING_READ, SyncEvent, SyncFinished
from bethink.core.errors import StorageError
from bethink.harnesses.registry import HARNESSES
from bethink.harnesses.settings.launcher import Launcher
from bethink.harnesses.settings.setup import LogFolder, Setup
from bethink.surfaces.mcp.tools import by_name
from bethink.workspace.paths import printable_path

if TYPE_CHECKING:
    from bethink.engine import Engine


def setups(launcher: Launcher) -> dict[str, Setup]:
    tools = [
        {"mcpName": tool.name, "label": tool.title, "description": tool.description, "parameters": tool.input_schema}
        for tool in by_name().values()
    ]
    return {name: each.setup(replace(launcher, tools=tools)) for name, each in HARNESSES.items() if each.setup}


def import_logs(logs: LogFolder, engine: Engine) -> Iterator[SyncEvent]:
    """By keyword only. A collection that the owner has made of the folder keeps its name, labels and globs."""
    try:
        if not logs.folder.is_file():
            logs.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # so that the first session is seen
    except OSError as error:
        raise StorageError(f"cannot create {logs.folder}: {error.strerror}") from error
    paths = {each.name: each.path for each in engine.status().collections}
    for name, path in paths.items():
        if path == printable_path(os.path.realpath(logs.folder)):
            return engine.sync_stream(name, embed=False)
    names = (logs.collection, *(f"{logs.collection}-{number}" for number in range(2, len(paths) + 2)))
    free = next(name for name in names if name not in paths)
    return _allowed_to_be_empty(engine.add_stream(logs.folder, free, include=logs.include, embed=False))


def _allowed_to_be_empty(events: Iterator[SyncEvent]) -> Iterator[SyncEvent]:
    """A harness that has had no session has no logs."""
    for event in events:
        if isinstance(event, SyncFinished):
            event.report.warnings[:] = [each for each in event.report.warnings if not each.startswith(NOTHING_READ)]
        yield event
