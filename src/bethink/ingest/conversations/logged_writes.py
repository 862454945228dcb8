"""The writes that a log shows, which label files just as those do that a hook reports."""

from __future__ import annotations

import os
import time
from functools import cached_property
from typing import NamedTuple

from bethink.core.taint import Taint
from bethink.ingest.file_marks import FileMarks
from bethink.store.database import Transaction
from bethink.store.tables import sources, written_files
from bethink.store.tables.written_files import CommandRun
from bethink.workspace.paths import is_path

# A call is in the log before it runs, so its file may be yet to come.
_RECENT_SECONDS = 86_400


class Writes(NamedTuple):
    call_id: str
    paths: tuple[str, ...]
    folders: tuple[str, ...]  # below which it may write files that it does not name


class Finished(NamedTuple):
    """The result of a call that had `folders`."""

    call_id: str


class LoggedWrites:
    """For one transaction. Call `sweep` at its end."""

    def __init__(self, db: Transaction, machine: str) -> None:
        self._db = db
        self._machine = machine
        self._runs: dict[tuple[str, int, float], CommandRun] = {}

    def note(self, step: Writes | Finished, session_id: int, moment: float, taint: Taint) -> None:
        if not taint.is_restricted:
            return
        if isinstance(step, Finished):
            for run in written_files.runs(self._db, self._machine, unended=True):
                if (run.session_id, run.call_id) == (session_id, step.call_id) and run.began <= moment:
                    ended = self._runs[run.folder, session_id, run.began] = run._replace(ended=moment)
                    written_files.end_run(self._db, self._machine, ended)
            return
        for path in _real(step.paths):
            is_of_use = os.path.lexists(path) or moment > time.time() - _RECENT_SECONDS
            if (is_of_use or self._marks.path_labels.holders(path)) and not os.path.isdir(path):
                self._marks.mark(path, session_id, taint, moment)
        for folder in _real(step.folders):
            if os.path.isdir(folder) or moment > time.time() - _RECENT_SECONDS:
                run = self._runs[folder, session_id, moment] = CommandRun(
                    folder, session_id, step.call_id, moment, None, taint
                )
                written_files.begin_run(self._db, self._machine, run)

    def sweep(self) -> None:
        """Files that are read later are judged then."""
        runs = (
            [run for run in written_files.runs(self._db, self._machine) if _key(run) in self._runs]
            if self._runs
            else []
        )
        for folder in {run.folder for run in runs}:
            indexed = (each for each in sources.under(self._db, self._machine, folder) if each.kind == "document")
            self._marks.sweep(
                (run for run in runs if run.folder == folder), [(each.path, each.signature) for each in indexed]
            )

    @cached_property
    def _marks(self) -> FileMarks:
        return FileMarks(self._db, self._machine)


def _key(run: CommandRun) -> tuple[str, int, float]:
    return run.folder, run.session_id, run.began


def _real(paths: tuple[str, ...]) -> list[str]:
    return [os.path.realpath(path) for path in paths if os.path.isabs(path) and is_path(path) and len(path) < 4096]
