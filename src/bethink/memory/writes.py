"""Records the files that a live session writes, by name or through a command that does not name them."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Sequence

from bethink.config import MEGABYTE
from bethink.core.paths import path_below, paths_overlap
from bethink.core.taint import Taint
from bethink.ingest.file_marks import LONGEST_RUN_SECONDS, FileMarks
from bethink.memory.memory_store import MemoryStore
from bethink.store.tables import collections, passages, written_files
from bethink.store.tables.written_files import CommandRun
from bethink.workspace.paths import changed_at, file_signature, open_regular

# File times move in ticks. After this pause, what changes next bears a time that is later than now.
_TICK_SECONDS = 0.02


def announce(
    store: MemoryStore, session_id: int, taint: Taint, paths: Sequence[str], folders: Sequence[str], call_id: str
) -> None:
    machine, now = store.catalog.machine, time.time()
    with store.catalog.write() as db:
        marks = FileMarks(db, machine)
        for path in paths:
            marks.mark(path, session_id, taint)
        for folder in folders:
            written_files.begin_run(db, machine, CommandRun(folder, session_id, call_id, now, None, taint))
    if folders:
        time.sleep(max(0, min(now + _TICK_SECONDS - time.time(), _TICK_SECONDS)))


def finish(store: MemoryStore, session_id: int, taint: Taint, path: str) -> None:
    digest, file_time = _contents(store, path)
    with store.catalog.write() as db:
        FileMarks(db, store.catalog.machine).finish(path, session_id, taint, digest, file_time)


def end_commands(store: MemoryStore, session_id: int, call_id: str | None) -> None:
    """One call's or, when a turn is over, all of the session's."""
    machine, now = store.catalog.machine, time.time()
    with store.catalog.read() as db:
        unended = written_files.runs(db, machine, unended=True)
    runs = [run for run in unended if run.session_id == session_id and call_id in (None, run.call_id)]
    # A turn's end may be reported days after a crash.
    runs = [
        run._replace(ended=now if call_id is not None else min(now, run.began + LONGEST_RUN_SECONDS)) for run in runs
    ]
    if runs:
        _mark_changed(store, runs)
        time.sleep(max(0, min(now + _TICK_SECONDS - time.time(), _TICK_SECONDS)))


def look_before_reading(store: MemoryStore, paths: Sequence[str]) -> None:
    """A command whose end was not reported may have written what is about to be read."""
    with store.catalog.read() as db:
        unended = written_files.runs(db, store.catalog.machine, unended=True)
    real = [os.path.realpath(path) for path in paths if "\0" not in path and len(path) < 4096] if unended else []
    if runs := [run for run in unended if any(paths_overlap(run.folder, path) for path in real)]:
        over = time.time() - LONGEST_RUN_SECONDS
        _mark_changed(
            store, [run._replace(ended=run.began + LONGEST_RUN_SECONDS) if run.began < over else run for run in runs]
        )


def _mark_changed(store: MemoryStore, runs: Sequence[CommandRun]) -> None:
    """Within collections. A file elsewhere is judged if it is ever read."""
    from bethink.ingest.scan import scan

    machine, folders = store.catalog.machine, {run.folder for run in runs}
    with store.catalog.read() as db:
        held = collections.every(db, machine)
    files: dict[str, str] = {}
    for collection in held:
        if within := {folder for folder in folders if paths_overlap(folder, collection.root)}:
            is_whole = any(path_below(folder, collection.root) is not None for folder in within)
            listing = scan(collection, str(store.root), None if is_whole else within)
            files |= {each.path: each.signature for each in listing.files}
    began = min(run.began for run in runs)
    changed = {path: signature for path, signature in files.items() if changed_at(signature) > began - 2}
    digests = {path: _contents(store, path)[0] for path in changed}
    with store.catalog.write() as db:
        FileMarks(db, machine).sweep(runs, changed.items(), digests)
        for run in runs:
            written_files.end_run(db, machine, run)


def _contents(store: MemoryStore, path: str) -> tuple[bytes | None, float | None]:
    """A file's hash and its change time."""
    with contextlib.suppress(OSError), open_regular(path) as file:
        status = os.fstat(file.fileno())
        is_hashed = 0 < status.st_size <= store.config.limits.document_mb * MEGABYTE
        return passages.content_hash(file.read()) if is_hashed else None, changed_at(file_signature(status))
    return None, None
