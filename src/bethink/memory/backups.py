"""The copies of a workspace that bethink knows of, so that `forget` can answer for them."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import shutil
from pathlib import Path

log = logging.getLogger(__name__)

AUTOMATIC = "before-migration"  # a folder of archives that nobody asked for
BACKUPS, EXPORTS = "backups.jsonl", "exports.jsonl"  # the lists


def remember(workspace: Path, backup: Path, listed_in: str = BACKUPS) -> None:
    if listed_in == EXPORTS and backup in known(workspace, listed_in):  # One file serves again and again.
        return
    try:
        with (workspace / listed_in).open("ab", buffering=0) as file:
            file.write(f"\n{json.dumps(str(backup))}".encode())  # The break comes first, and so ends a torn line.
    except OSError as error:
        log.warning("`forget` will not name %s, since %s cannot be written: %s", backup, listed_in, error.strerror)


def known(workspace: Path, listed_in: str = BACKUPS) -> list[Path]:
    """Those that are still there, and those whose folder is away, as on a drive that is not plugged in."""
    paths = []
    with contextlib.suppress(FileNotFoundError):
        for line in (workspace / listed_in).read_bytes().splitlines():
            with contextlib.suppress(ValueError, TypeError):
                paths.append(Path(json.loads(line)))
    return [path for path in dict.fromkeys(paths) if os.path.exists(path) or _is_away(path, workspace)]


def delete_automatic(workspace: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(workspace / AUTOMATIC)


def _is_away(path: Path, workspace: Path) -> bool:
    return not path.is_relative_to(workspace) and not os.path.isdir(path.parent)
