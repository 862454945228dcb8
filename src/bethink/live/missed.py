"""Events that neither the daemon nor the catalog took in time. They wait as files until a session is next used."""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Iterator, Mapping
from typing import Any

from bethink.workspace import atomic

FOLDER = "missed"
_SUFFIX = ".json"


def keep(workspace: str, name: str, body: Mapping[str, Any]) -> None:
    folder = os.path.join(workspace, FOLDER)
    for each in (workspace, folder):
        os.makedirs(each, mode=0o700, exist_ok=True)
    path = os.path.join(folder, f"{time.time_ns():020}-{os.getpid()}{_SUFFIX}")
    body = {key: value for key, value in body.items() if key != "toolOutput"}  # It bears on no label.
    kept = {"format": 1, "event": name, "body": _redacted(body), "time": time.time()}
    with atomic.new_file(path) as file:
        file.write(json.dumps(kept).encode())


def waiting(workspace: str | os.PathLike[str]) -> list[str]:
    """The oldest first."""
    folder = os.path.join(workspace, FOLDER)
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.endswith(_SUFFIX)]
    except (FileNotFoundError, NotADirectoryError):
        return []


def take(workspace: str | os.PathLike[str]) -> Iterator[tuple[str, dict[str, Any], float]]:
    """With their times. Each is deleted when the next is asked for, so one that fails to be recorded stays."""
    for path in waiting(workspace):
        # Another process may have been quicker, and a damaged file has nothing to tell.
        with contextlib.suppress(FileNotFoundError, ValueError, KeyError, TypeError), open(path, "rb") as file:
            kept = json.load(file)
            yield kept["event"], dict(kept["body"]), float(kept["time"])
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)


def _redacted(value: Any) -> Any:
    from bethink.core.redaction import redact

    if isinstance(value, Mapping):
        return {key: _redacted(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_redacted(each) for each in value]
    return redact(value) if isinstance(value, str) else value
