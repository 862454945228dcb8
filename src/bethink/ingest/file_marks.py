"""Which passages of a file a labelled session wrote. One that the file had before the write keeps its label."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from copy import deepcopy
from dataclasses import replace

from bethink.core.lazy import lazy_property
from bethink.core.paths import folded, is_same_path, path_below
from bethink.core.records import passage_id
from bethink.core.taint import Taint
from bethink.ingest.path_labels import PathLabels
from bethink.store.database import Transaction
from bethink.store.tables import passage_taints, session_logs, sources, written_files
from bethink.store.tables.passages import content_hash
from bethink.store.tables.sources import SourceRow
from bethink.store.tables.written_files import CommandRun, Seen, Written
from bethink.workspace.paths import changed_at, folders_above

_EMPTY = content_hash(b"")
# For a command whose end nothing reports. It may first wait for the owner's permission.
LONGEST_RUN_SECONDS = 3600.0
_COARSEST_FILE_TIME = 2.0


class FileMarks:
    """For one transaction."""

    def __init__(self, db: Transaction, machine: str, path_labels: PathLabels | None = None) -> None:
        self._db = db
        self._machine = machine
        self.path_labels = path_labels or PathLabels.load(db, machine)
        self._is_any_written: bool | None = None

    def mark(self, path: str, session_id: int, taint: Taint, since: float | None = None) -> None:
        """A session is about to write a file or, with `since`, is found to have begun to at that time."""
        known, source = self._stored(path), self._source(path)
        written = deepcopy(known) or Written(source.path if source else path, session_id, 0)
        if since is not None and since <= written.approved_at:
            return
        if source and not written.taint.is_restricted:
            written.passages = self._aged(source, written)
        if since is None or since > (written.finished_at or 0):
            written.finished_at, written.is_settled = None, False
        if since is not None:
            later = {key: seen for key, seen in written.passages.items() if not _is_before(seen.changed_at, since)}
            written.passages |= {key: seen._replace(taint=seen.taint | taint) for key, seen in later.items()}
        if since is None or since > written.time:
            written.session_id, written.time = session_id, since or time.time()
        written.taint |= taint
        if written != known:
            self._save(written, source)

    def finish(self, path: str, session_id: int, taint: Taint, digest: bytes | None, file_time: float | None) -> None:
        """A session has written a file. Unless that was announced, the index may hold the new text already."""
        known = self._stored(path)
        is_announced = known and known.taint.is_restricted and known.finished_at is None
        self.mark(path, session_id, taint)
        if file_time is not None and not is_announced:
            self.mark(path, session_id, taint, max(file_time, known.approved_at + 1e-6 if known else 0))
        if written := self._stored(path):
            written.content_hash, written.finished_at = digest or written.content_hash, file_time
            self._save(written, self._source(path))

    def approve(self, path: str) -> Written | None:
        """Frees the file and its unchanged copies. A log that is read later does not mark them again."""
        written = self._stored(path)
        if not (written and written.taint.is_restricted):
            return None
        for each in self._by_hash[written.content_hash] if written.content_hash else [written]:
            self._save(Written(each.path, each.session_id, each.time, approved_at=time.time()), self._source(each.path))
        return written

    def sweep(
        self,
        runs: Iterable[CommandRun],
        files: Iterable[tuple[str, str]],
        digests: Mapping[str, bytes | None] | None = None,
    ) -> None:
        """Mark those files, each given with its signature, that changed while one of the commands ran."""
        runs = list(runs)
        for path, signature in files:
            changed = changed_at(signature)
            for run in runs:
                is_within = not _is_before(changed, run.began) and changed <= (run.ended or _latest_end(run))
                if is_within and path_below(run.folder, path) is not None and not self._is_harness_log(path):
                    self._mark_by_command(path, run, changed, (digests or {}).get(path))

    def admit(self, source: SourceRow) -> None:
        """Before a file that was just read is stored. What a labelled session wrote is known under any name."""
        self._keep_ages(source)
        if self._runs:
            above = (
                run
                for folder in (folded(source.path), *folders_above(folded(source.path)))
                for run in self._runs.get(folder, ())
            )
            self.sweep(above, [(source.path, source.signature)])
        digest = source.content_hash
        if digest in (None, _EMPTY) or not self._has_any():
            return
        known, originals = self._stored(source.path), self._by_hash[digest]
        if known and known.taint.is_restricted:
            written = replace(known, content_hash=digest)
        elif originals:
            written = replace(deepcopy(originals[0]), path=source.path, finished_at=None, is_settled=False)
        else:
            return
        for original in originals:
            written.taint |= original.taint
        if written != known:
            self._save(written, None)
            originals.append(written)

    def label_passages(self, source: SourceRow, new_rows: Collection[int]) -> None:
        """Once a document's passages are stored."""
        if not self._has_any():
            return
        written, keys = self._stored(source.path), self._keys(source)
        moved = {key: self._by_passage[key] for row, key in keys.items() if row in new_rows and key in self._by_passage}
        if not (written and written.taint.is_restricted):
            if not moved:
                return
            origin = next(iter(moved.values()))
            written = Written(source.path, origin.session_id, origin.time, source.content_hash, is_settled=True)
        for key, origin in moved.items():
            if key not in written.passages and written.is_settled:
                written.passages[key] = origin.passages[key]
                written.taint |= origin.passages[key].taint
        self._save(written, source)

    def _has_any(self) -> bool:
        if self._is_any_written is None:
            self._is_any_written = written_files.any_unapproved(self._db, self._machine)
        return self._is_any_written

    def _keep_ages(self, new: SourceRow) -> None:
        """A log may yet show that a labelled session made this edit. What the file had before must then be known."""
        old = sources.by_path(self._db, self._machine, new.path) if new.kind == "document" else None
        if old and old.signature and old.content_hash not in (None, new.content_hash):
            written = self._stored(new.path) or Written(new.path, written_files.NO_WRITER, 0)
            if not written.taint.is_restricted:
                written.passages = self._aged(old, written)
                written_files.save(self._db, self._machine, written)

    def _aged(self, source: SourceRow, written: Written) -> dict[str, Seen]:
        """The stored passages of a file that no labelled session is known to have written."""
        latest = Seen(changed_at(source.signature), Taint())
        return {key: written.passages.get(key, latest)._replace(taint=Taint()) for key in self._keys(source).values()}

    def _mark_by_command(self, path: str, run: CommandRun, changed: float, digest: bytes | None) -> None:
        self.mark(path, run.session_id, run.taint, run.began)
        written = self._stored(path)
        if written and written.taint.is_restricted and written.time == run.began and written.finished_at is None:
            written.content_hash = digest or written.content_hash
            written.finished_at = changed if run.ended else None
            self._save(written, self._source(path))

    def _save(self, written: Written, source: SourceRow | None) -> None:
        """With `source`, its stored passages are labelled to match."""
        self._is_any_written = None
        if source and source.kind == "document":
            keys = self._keys(source)
            if written.taint.is_restricted:
                _take_in(written, keys.values(), changed_at(source.signature))
            taints = {row: written.passages[key].taint for row, key in keys.items() if key in written.passages}
            stored = passage_taints.by_rows(self._db, list(keys))
            passage_taints.assign(self._db, [(each, taints.get(each.row, Taint())) for each in stored])
        written_files.save(self._db, self._machine, written)
        if source:
            sources.relabel(self._db, source, self.path_labels.floor_of(source) or source.labels)

    def _keys(self, source: SourceRow) -> dict[int, str]:
        """By row. A passage is the same while its text, title, headings and tags are, in any file."""
        sql = "SELECT id, text_hash, context, tags FROM passages WHERE source_id = ? AND kind = 'document'"
        return {row: passage_id(bytes(text), *rest) for row, text, *rest in self._db.run(sql, (source.id,))}

    def _stored(self, path: str) -> Written | None:
        return written_files.by_path(self._db, self._machine, self.path_labels.as_written(path)[0])

    def _source(self, path: str) -> SourceRow | None:
        if (found := sources.by_path(self._db, self._machine, path)) or not self.path_labels.holders(path):
            return found
        namesakes = sources.by_stem(self._db, os.path.splitext(os.path.basename(path))[0]) if path.isprintable() else []
        return next(
            (each for each in namesakes if each.machine == self._machine and is_same_path(each.path, path)), None
        )

    def _is_harness_log(self, path: str) -> bool:
        """Harnesses write to their logs all the time."""
        source = sources.by_path(self._db, self._machine, path)
        return bool(source and source.kind == "log") or session_logs.is_reported(self._db, self._machine, path)

    @lazy_property
    def _runs(self) -> dict[str, list[CommandRun]]:
        found = defaultdict(list)
        for run in written_files.runs(self._db, self._machine):
            found[folded(run.folder)].append(run)
        return dict(found)

    @lazy_property
    def _unapproved(self) -> list[Written]:
        return written_files.unapproved(self._db, self._machine)

    @lazy_property
    def _by_hash(self) -> defaultdict[bytes | None, list[Written]]:
        found = defaultdict(list)
        for written in self._unapproved:
            found[written.content_hash].append(written)
        return found

    @lazy_property
    def _by_passage(self) -> dict[str, Written]:
        return {
            key: each for each in self._unapproved for key, seen in each.passages.items() if seen.taint.is_restricted
        }


def _take_in(written: Written, keys: Collection[str], file_time: float) -> None:
    """New text is the writers', unless their last write has been read and all their passages still stand."""
    theirs = {key for key, seen in written.passages.items() if seen.taint.is_restricted}
    taint = Taint() if written.is_settled and theirs.issubset(keys) else written.taint
    for key in keys:
        written.passages.setdefault(key, Seen(file_time, taint))
    written.is_settled |= written.finished_at == file_time


def _latest_end(run: CommandRun) -> float:
    return run.began + LONGEST_RUN_SECONDS


def _is_before(file_time: float, moment: float) -> bool:
    """Some file systems round their times down to a second or two."""
    return file_time + _COARSEST_FILE_TIME * file_time.is_integer() < moment
