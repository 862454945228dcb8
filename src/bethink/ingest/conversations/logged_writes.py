"""The writes that a log shows, and its reads of written files. They count just as those do that a hook reports."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from bethink.config import TrustConfig
from bethink.core.taint import FILE, Taint, session_in
from bethink.core.trust import Labels
from bethink.ingest.file_marks import FileMarks
from bethink.policy import Effects, effects_of, rises_from
from bethink.policy.changes import call_worded_as
from bethink.store import tracing
from bethink.store.database import Transaction
from bethink.store.tables import sessions, sources, written_files
from bethink.store.tables.sessions import StoredLabelChange
from bethink.store.tables.written_files import CommandRun
from bethink.workspace.paths import is_path, printable_path

# A call is in the log before it runs, so its file may be yet to come.
_RECENT_SECONDS = 86_400
_CALLS_SINCE = (
    "SELECT session_id, created_at, harness, folder, body FROM passages JOIN sessions s ON s.id = session_id "
    "JOIN texts ON hash = text_hash WHERE created_at > ? AND role = 'call'"
)


class Reads(NamedTuple):
    paths: list[str]
    folders: list[str]  # with everything below them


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
        self._guarded: dict[str, Labels] | None = None
        self._marked: dict[str, float] = {}  # the files in collections that were written, and when

    def rises_by(self, step: Reads, session_id: int, moment: float) -> Iterator[StoredLabelChange]:
        """For the files that a labelled session had written by then."""
        if self._guarded is None:
            self._guarded = self._marks.path_labels.guarded_files()
        return self._rises(Effects(reads=step.paths, searches=step.folders), self._guarded, session_id, moment)

    def _rises(
        self, effects: Effects, files: dict[str, Labels], session_id: int, moment: float
    ) -> Iterator[StoredLabelChange]:
        for change in rises_from(effects, files):
            path = change.source.removeprefix(FILE)
            written = written_files.by_path(self._db, self._machine, path)
            if written and written.first_time <= moment:
                others = (each for each in written.taint.sources if (session_in(each) or (0,))[0] != session_id)
                taint = Taint(change.labels.sensitivity, frozenset(others))
                yield from tracing.rises_of(taint, f"read in {printable_path(path)}", tracing.file_source(path))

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
                if self._marks.path_labels.holders(path):
                    self._guarded = None
                    self._marked.setdefault(self._marks.path_labels.as_written(path)[0], moment)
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

    def raise_readers(self) -> None:
        """The log of a session that read one of the written files may have been stored before the writer's."""
        written = written_files.labels_near(self._db, self._machine, self._marked)
        if not (files := {path: written[path] for path in self._marked if path in written}):
            return
        names = set(map(os.path.basename, files))
        for session_id, moment, harness, folder, text in self._db.run(_CALLS_SINCE, (min(self._marked.values()),)):
            if any(name in text for name in names):
                call = call_worded_as(text, folder, harness)
                call = replace(call, arguments={"path": call.arguments["command"]}) if call.sort == "read" else call
                effects = effects_of(call, TrustConfig())
                rises = self._rises(Effects(reads=effects.reads), files, session_id, moment)
                sessions.raise_label(self._db, session_id, *(replace(rise, time=moment) for rise in rises))

    @cached_property
    def _marks(self) -> FileMarks:
        return FileMarks(self._db, self._machine)


def _key(run: CommandRun) -> tuple[str, int, float]:
    return run.folder, run.session_id, run.began


def _real(paths: tuple[str, ...]) -> list[str]:
    return [os.path.realpath(path) for path in paths if os.path.isabs(path) and is_path(path) and len(path) < 4096]
