"""Read a log from where it was left, in batches that are each committed together with the log's cursor."""

from __future__ import annotations

import errno
import json
import os
import time
from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bethink.api.types.sync import Kept
from bethink.config import Config
from bethink.core.errors import NotFoundError, UnreadableFileError
from bethink.core.records import passage_id
from bethink.core.trust import UNLABELLED, Labels
from bethink.ingest import keeping
from bethink.ingest.conversations.projects import matches_folder
from bethink.ingest.path_labels import PathLabels, mail_places
from bethink.store import unrecorded_sources
from bethink.store.catalog import Catalog, set_setting, setting
from bethink.store.database import Transaction
from bethink.store.tables import kept, passages, sources, turns
from bethink.store.tables.sources import SourceRow

if TYPE_CHECKING:
    from bethink.harnesses.logs.events import Log
    from bethink.ingest.conversations.drafts import Draft, Drafter
    from bethink.ingest.conversations.reading import Reading

# Raise it when readers, policy or redaction change what a log yields. Every log is then read again.
_VERSION = 5

# A batch is what an interruption can lose, what is held in memory, and how long other writers wait.
_BATCH_STEPS = 2000
_LONGEST_BATCH = 4000
_BATCH_SECONDS = 1.0

_SPARED = "logs_kept_though_excluded"
_NOTHING_LEFT_OUT = {"excluded_projects": "[]", "outputs": "true"}


@dataclass(frozen=True)
class LogBatch:
    turns: int  # passages newly stored
    bytes_read: int  # so far, where the format can tell
    not_understood: Mapping[str, int]


class LogImporter:
    def __init__(self, catalog: Catalog, config: Config) -> None:
        self._catalog = catalog
        self._config = config

    @property
    def fingerprint(self) -> str:
        """Differs whenever a log that is read again might give other turns or labels."""
        with self._catalog.read() as db:
            return self._fingerprint(self._guarded_places(db))

    def recognise(self, path: str) -> str | None:
        """The format of the log in a file, or None if it holds none."""
        from bethink.readers.conversations import log_format

        with _lack_of_memory_reported():
            return log_format(Path(path), self._config.limits)

    def import_log(self, source: SourceRow) -> Iterator[LogBatch]:
        """Store what is new in a log that has been saved as a source, with its format as its type."""
        self.drop_what_is_left_out()
        with _lack_of_memory_reported():
            while not (yield from self._read_on(source.id)):
                pass

    def read_to_end(self, path: str) -> int:
        """Catch up with one log in a collection, and with its subagents' logs. Gives the passages newly stored."""
        from bethink.readers.conversations import with_subagents

        log = Path(os.path.realpath(path))
        try:
            found = [self._source_for(str(each)) for each in with_subagents(log)]
            return sum(batch.turns for source in found if source for batch in self.import_log(source))
        except OSError as error:
            raise UnreadableFileError(f"cannot be read: {error.strerror}") from error

    def drop_what_is_left_out(self) -> None:
        """Delete the projects that were excluded, and the outputs that were turned off, after they had been read.

        The only copy of a conversation stays. `kept_though_excluded` tells of it.
        """
        config = self._config.conversations
        wanted = {"excluded_projects": json.dumps(config.exclude_projects), "outputs": json.dumps(config.outputs)}
        with self._catalog.read() as db:
            if all((setting(db, name) or _NOTHING_LEFT_OUT[name]) == value for name, value in wanted.items()):
                return
        with self._catalog.write() as db:
            excluded = [project for project in turns.projects(db) if matches_folder(project, config.exclude_projects)]
            logs = sources.by_ids(db, turns.logs_of_projects(db, excluded)).values()
            spared = [log.id for log in keeping.only_copies(db, logs, self._catalog.machine)]
            turns.delete_projects(db, excluded, spared)
            set_setting(db, _SPARED, json.dumps(spared))
            if not config.outputs:
                turns.delete_outputs(db)
            for name, value in wanted.items():
                set_setting(db, name, value)

    def kept_though_excluded(self) -> list[Kept]:
        with self._catalog.read() as db:
            logs = sources.by_ids(db, json.loads(setting(db, _SPARED) or "[]")).values()
            return [each for log in logs for each in keeping.conversations_kept(db, log.path, [log])]

    def drop_words_from_cursors(self, db: Transaction, source_ids: Sequence[int]) -> None:
        """A log's cursor quotes the commands and the questions whose results it has not reached."""
        from bethink.ingest.conversations.reading import without_words

        for source in sources.by_ids(db, source_ids).values():
            if source.resume_at:
                source.resume_at = without_words(source.resume_at)
                sources.save(db, source)

    def _source_for(self, path: str) -> SourceRow | None:
        machine, log_format = self._catalog.machine, self.recognise(path)
        with self._catalog.write() as db:
            path_labels = PathLabels.load(db, machine)
            floor = path_labels.floor_of(SourceRow(0, machine, path, "log", ""))
            if floor is None:
                raise NotFoundError(f"{path} is in no collection: add its folder first")
            source = sources.by_path(db, machine, path) or SourceRow(0, machine, path, "other", "", labels=floor)
            if not log_format or source.kind == "removed":
                return None
            if (source.kind, source.type) != ("log", log_format):
                source.kind, source.type = "log", log_format
                sources.save(db, source)
            for collection in path_labels.holders(path):
                sources.join(db, collection.id, [source.id])
        return source

    def _read_on(self, source_id: int) -> Generator[LogBatch, None, bool]:
        """False if another process moved the cursor meanwhile, so that the reading has to start from there."""
        from bethink.ingest.conversations.clones import OtherLogs
        from bethink.ingest.conversations.drafts import Drafter
        from bethink.ingest.conversations.reading import Reading

        with self._catalog.read() as db:
            source, places = sources.by_ids(db, [source_id]).get(source_id), self._guarded_places(db, with_kept=True)
            fingerprint = self._fingerprint(self._guarded_places(db))
        if source is None:
            return True
        reading = Reading(source, fingerprint, self._config.limits)
        if reading.starts_over:
            with self._catalog.write() as db:  # Until it is seen to have them all, in case the reading is cut off.
                reading.unmet = turns.message_ids(db, source_id)
                kept.note_shortened(db, source_id)
        others = OtherLogs(partial(self._trusted_logs, source.path), self._config.limits)
        drafter = Drafter(self._config, places, reading.recollection, os.path.getmtime(source.path), others=others)
        for drafts in _batches(reading.log, drafter):
            stored = self._commit(source, drafts, reading)
            if stored is None:
                return False
            unread = Counter(reading.log.unread)
            reading.log.unread.clear()
            yield LogBatch(stored, reading.log.cursor().get("offset", 0), unread)
        if reading.starts_over:
            with self._catalog.write() as db:
                if not passages.rows_by_id(db, list(reading.unmet)):
                    kept.note_whole(db, source_id)
        if reading.log.cursor().get("lost"):
            with self._catalog.write() as db:
                kept.note_shortened(db, source_id)
        with self._catalog.read() as db:
            if not unrecorded_sources.sessions_of_log(db, source_id):
                return True
        with self._catalog.write() as db:
            unrecorded_sources.name_from_log(db, source_id, others.repositories_then)
        return True

    def _trusted_logs(self, beside: str) -> list[str]:
        """Those that have been read, and those that are yet to be in the collections that hold this one.

        For a log in a harness's own folder, Codex's count too, so that the order of setting up does not matter.
        """
        from bethink.ingest.conversations.clones import neighbouring_logs

        with self._catalog.read() as db:
            path_labels = PathLabels.load(db, self._catalog.machine)
            found = {path for _, path in sources.paths(db) if path.endswith(".jsonl")}
        found.update(str(path) for each in path_labels.holders(beside) for path in Path(each.root).rglob("*.jsonl"))
        held = [path for path in found if path_labels.holders(path)]
        return [path for path in {*held, *neighbouring_logs(beside)} if not path_labels.by_place(path).untrusted]

    def _commit(self, source: SourceRow, drafts: list[Draft], reading: Reading) -> int | None:
        from bethink.ingest.conversations.writer import BatchWriter

        if not drafts and reading.resume_at() == source.resume_at:
            return 0
        with self._catalog.write() as db:
            current = sources.by_ids(db, [source.id]).get(source.id)
            if current and current.kind != "log":  # removed by the owner meanwhile
                return 0
            if current is None or (current.resume_at, current.labels) != (source.resume_at, source.labels):
                return None
            writer = BatchWriter(db, current, reading.bookmarks, drafts, apart=reading.is_apart)
            stored = writer.write()
            reading.unmet -= writer.met
            reading.recollection.drop_commands(writer.passed_over)
            if reading.bookmarks.is_in_forgotten_session:
                reading.recollection.drop_questions()
            current.resume_at = source.resume_at = reading.resume_at()
            sources.save(db, current)
        return stored

    def _guarded_places(self, db: Transaction, *, with_kept: bool = False) -> dict[str, Labels]:
        """The roots of the collections in which a read raises a session's label.

        Kept labels and mail count as well, but not for the fingerprint: one file must not have every log read again.
        """
        places = mail_places(db, self._catalog.machine) if with_kept else {}
        path_labels = PathLabels.load(db, self._catalog.machine)
        for collection in (*path_labels.collections, *(path_labels.kept if with_kept else ())):
            if collection.labels.is_restricted:
                places[collection.root] = places.get(collection.root, UNLABELLED) | collection.labels
        return places

    def _fingerprint(self, places: Mapping[str, Labels]) -> str:
        config = self._config
        sizes = (config.limits.transcript_line_mb, config.limits.unpacked_mb)
        cutting = (config.index.chunk_tokens, config.index.overlap_tokens, *sizes)
        labelling = (
            config.trust.policy,
            config.trust.safe_tools,
            config.trust.tainting_commands,
            sorted(places.items()),
        )
        return f"logs/{_VERSION}/{passage_id(cutting, labelling, astuple(config.conversations))}"


@contextmanager
def _lack_of_memory_reported() -> Iterator[None]:
    """As an OSError, so that the log is skipped now and read on from the same line by the next sync."""
    try:
        yield
    except MemoryError as error:
        reason = "one of its lines takes too much memory; lower limits.transcript_line_mb to pass over it"
        raise OSError(errno.ENOMEM, reason) from error


def _batches(log: Log, drafter: Drafter) -> Iterator[list[Draft]]:
    """Ends with a batch, perhaps empty, that carries the last cursor. What came before any damage is kept."""
    drafts: list[Draft] = []
    size, deadline, may_end = 0, time.monotonic() + _BATCH_SECONDS, True
    try:
        for record in log.records():
            if record and (draft := drafter.draft(record)):
                drafts.append(draft)
                size += draft.size
                # Where any other turn belongs can depend on the next turn of the spine.
                may_end = draft.turns[-1].is_spine if draft.turns else may_end
            if record and record.is_mid_line:
                continue
            if (may_end or size >= _LONGEST_BATCH) and (size >= _BATCH_STEPS or time.monotonic() > deadline):
                yield drafts
                drafts, size, deadline = [], 0, time.monotonic() + _BATCH_SECONDS
    except (UnreadableFileError, MemoryError):
        yield drafts
        raise
    yield drafts
