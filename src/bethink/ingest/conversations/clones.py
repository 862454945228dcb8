"""Which repository a session worked in, when its folder is gone or its remotes have changed since."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from bethink.config import LimitsConfig
from bethink.core.errors import UnreadableFileError
from bethink.core.paths import path_below
from bethink.core.repositories import outside_worktree, repositories_of
from bethink.harnesses.logs.events import Record
from bethink.harnesses.registry import HARNESSES
from bethink.readers.conversations import log_format, open_log


class OtherLogs:
    """Some harnesses note the folder's repository at the start of a log, and so tell it for those that do not."""

    def __init__(self, paths: Callable[[], Iterable[str]], limits: LimitsConfig) -> None:
        self._paths = paths
        self._limits = limits
        self._noted: dict[str, list[tuple[float, str]]] | None = None

    def repositories_of(self, folder: str, time: float) -> list[str]:
        """What the last log before this time and the first one after it say, since a repository can be renamed."""
        if self._noted is None:
            self._noted = {}
            for start in filter(None, (_start_of(path, self._limits) for path in self._paths())):
                self._noted.setdefault(start[0], []).append(start[1:])
        noted = sorted(self._noted.get(folder, ()))
        before = [name for when, name in noted if when <= time]
        return list(dict.fromkeys(before[-1:] + [name for _, name in noted[len(before) :][:1]]))

    def repositories_then(self, folder: str, time: float) -> list[str]:
        """The folder's own remotes, if it still has any."""
        return repositories_of(folder) or self.repositories_of(outside_worktree(folder), time)


def neighbouring_logs(path: str) -> list[str]:
    """If a harness wrote this log on this machine, the logs of those harnesses that note their repository."""
    folders = [
        (os.path.realpath(folder), each.sessions.notes_repository)
        for each in HARNESSES.values()
        for folder in each.sessions.log_folders()
    ]
    if all(path_below(folder, path) is None for folder, _ in folders):
        return []
    return [str(log) for folder, is_noted in folders if is_noted for log in Path(folder).rglob("*.jsonl")]


def repositories_in(folder: str, record: Record, others: OtherLogs | None) -> list[str]:
    own = outside_worktree(folder)
    noted = [record.repository] if record.repository and own == outside_worktree(record.cwd) else []
    found = repositories_of(folder) + noted
    return found or (others.repositories_of(own, record.time or 0) if others else [])


def _start_of(path: str, limits: LimitsConfig) -> tuple[str, float, str] | None:
    with suppress(OSError, UnreadableFileError):
        if Path(path).is_file():
            return _read_start(path, Path(path).stat().st_mtime_ns, limits)
    return None


@lru_cache(50_000)
def _read_start(path: str, changed: int, limits: LimitsConfig) -> tuple[str, float, str] | None:
    its_format = log_format(Path(path), limits)
    first = next(filter(None, open_log(Path(path), its_format, {}, limits).records()), None) if its_format else None
    return (outside_worktree(first.cwd), first.time or 0, first.repository) if first and first.repository else None
