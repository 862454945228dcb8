"""Forgetting for good. One transaction hides the text; the purge that follows can be interrupted and resumed."""

from __future__ import annotations

import contextlib
import json
import logging
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import filelock

from bethink.api.types.memory import Copy, Forgotten, Wording
from bethink.api.types.notes import Note
from bethink.core.errors import InvalidRequestError, NotFoundError, StorageError, UnreadableFileError
from bethink.core.kinds import traits_of
from bethink.core.projects import split_entry, written_entry
from bethink.core.records import Passage, entry_id
from bethink.ingest.conversations import LogImporter
from bethink.memory import backups, inputs, recall_log, scrubbing
from bethink.memory.memory_store import MemoryStore
from bethink.memory.offshoots import offshoots_of
from bethink.memory.quoting import Traces
from bethink.store.database import Transaction
from bethink.store.tables import (
    deliveries,
    history,
    identity,
    marks,
    notes,
    passages,
    projects,
    purges,
    session_logs,
    session_prefixes,
    sessions,
    sources,
    turns,
)
from bethink.workspace.paths import printable_path

log = logging.getLogger(__name__)

_MOST_NAMES_LOOKED_FOR = 20  # in the history's JSON. With more, it is as quick to unpack it all.
_BACKUPS = Copy("backup", "any backup that was made before now")
_SHARED_STORE = (
    Copy("backup", "the database server's write-ahead log and replicas"),
    Copy("file", "on other machines: recall logs that quote it and, until their next recall, index/ and the copies"),
)


@dataclass
class _Target:
    passages: list[Passage] = field(default_factory=list)
    sessions: list[sessions.SessionRow] = field(default_factory=list)  # those that are forgotten whole
    versions: list[Note] = field(default_factory=list)  # of its notes and entries, in the history

    @property
    def ids(self) -> list[str]:
        return list(dict.fromkeys([*(each.id for each in self.passages), *(each.id for each in self.versions)]))

    @property
    def texts(self) -> list[str]:
        return [*(each.text for each in self.passages), *(each.text for each in self.versions)]

    @property
    def wordings(self) -> tuple[Wording, ...]:
        """In the order in which they were said, and then those of the history."""
        said = sorted(self.passages, key=lambda each: (each.session_id or 0, each.kind != "turn", each.position))
        standing = {each.text for each in said}
        earlier = {each.text: each for each in self.versions if each.text not in standing}
        return (
            *(Wording(each.id, each.kind, each.text) for each in said),
            *(Wording(each.id, each.kind, each.text, is_earlier=True) for each in earlier.values()),
        )


class Forgetting:
    def __init__(self, store: MemoryStore, logs: LogImporter, rebuild_indexes: Callable[[], None]) -> None:
        self._store = store
        self._catalog = store.catalog
        self._logs = logs
        self._rebuild_indexes = rebuild_indexes

    def forget(self, id: str | None, session: str | None, harness: str | None, dry_run: bool) -> Forgotten:
        if not isinstance(dry_run, bool):
            raise InvalidRequestError(f"dry_run must be true or false, not {dry_run!r:.80}")
        if (id is None) == (session is None):
            raise InvalidRequestError("say what to forget: the id of a note, an entry, a turn or a session")
        name = inputs.name(session if id is None else id, "the id")
        self._read_logs_of(name, harness)
        if dry_run:
            with self._store.reading() as db:
                target = _target(db, name, harness, by_passage=id is not None)
            return Forgotten(tuple(target.ids), (), target.wordings)
        with self._store.writing() as db:
            target = _target(db, name, harness, by_passage=id is not None)
            logs = list(self._logs_holding(db, target))
            offshoots = offshoots_of(db, target.passages) if not target.sessions else []
            self._logs.drop_words_from_cursors(db, _sources_holding(db, target))
            _hide(db, target)
            names = [each.name for each in target.sessions]
            purges.begin(db, packed := json.dumps({"texts": target.texts, "ids": target.ids, "sessions": names}))
        traces, quoting_rows = self._survey(target.texts)
        with self._turn_to_purge(wait=True):
            self._purge({packed: traces})
        with self._catalog.read() as db:
            quoting = list(_copies(db, sorted({*quoting_rows, *offshoots}), self._store.root))
        known = backups.known(self._store.root)
        saved = [Copy("backup", "a backup, which bethink never changes", printable_path(str(each))) for each in known]
        saved += [
            Copy("backup", "an export, and any memory that has imported it", printable_path(str(each)))
            for each in backups.known(self._store.root, backups.EXPORTS)
        ]
        strays = scrubbing.other_files_quoting(self._store.root, traces)
        files = [
            Copy("file", "a file in the workspace that is not bethink's own", printable_path(str(each)))
            for each in strays
            if not any(map(each.is_relative_to, known))
        ]
        elsewhere = _SHARED_STORE if self._catalog.database.is_shared else ()
        return Forgotten(tuple(target.ids), (*quoting, *logs, *files, *elsewhere, *saved, _BACKUPS))

    def forget_each(self, ids: Sequence[str]) -> None:
        """With one purge for all."""
        with self._store.writing() as db:
            targets = [_target(db, name, None, by_passage=True) for name in ids]
            found = {passage.row: passage for each in targets for passage in each.passages}
            target = _Target(list(found.values()), [], [version for each in targets for version in each.versions])
            self._logs.drop_words_from_cursors(db, _sources_holding(db, target))
            _hide(db, target)
            purges.begin(db, json.dumps({"texts": target.texts, "ids": target.ids, "sessions": []}))
        with self._turn_to_purge(wait=True):
            self._purge({})

    def resume(self) -> None:
        """Finish a purge that was cut short, unless another caller is at it. The text is hidden either way."""
        try:
            with self._turn_to_purge(wait=False):
                self._purge({})
        except filelock.Timeout:
            return
        except StorageError as error:
            log.warning("forgotten text is not purged yet: %s", error)

    def _turn_to_purge(self, *, wait: bool) -> filelock.BaseFileLock:
        return filelock.FileLock(self._store.root / recall_log.PURGE_LOCK, blocking=wait)

    def _survey(self, texts: Sequence[str]) -> tuple[Traces, list[int]]:
        with self._catalog.read() as db:
            return (traces := Traces(texts)), traces.survey(purges.all_texts(db))

    def _purge(self, surveyed: Mapping[str, Traces]) -> None:
        """Purge whatever has been hidden. Every step can be taken twice."""
        with self._catalog.read() as db:
            unfinished = purges.unfinished(db)
        if not unfinished:
            return
        self._store.files.sync()
        for packed in filter(None, unfinished.values()):
            hidden = json.loads(packed)
            self._scrub(surveyed.get(packed) or self._survey(hidden["texts"])[0], hidden["ids"], hidden["sessions"])
        self._rebuild_indexes()
        with self._catalog.write() as db:
            purges.drop_traces(db, list(unfinished))
        self._catalog.database.erase_remnants()
        with self._catalog.write() as db:
            purges.finish(db, list(unfinished))

    def _scrub(self, traces: Traces, ids: list[str], sessions: list[str]) -> None:
        with self._catalog.write() as db:
            _scrub_history(db, traces.quoted_in, set(ids), lambda packed: traces.may_be_in(history.texts_in(packed)))
            purges.clear_titles(db, [], traces.hinted_at_in)
            purges.clear_causes(db, [], traces.quoted_in)
            marks.clear_reasons(db, traces.quoted_in)
        try:
            scrubbing.scrub_logs(self._store.root, traces, set(ids), sessions)
            backups.delete_automatic(self._store.root)
        except OSError as error:
            raise StorageError(
                f"the text is hidden, but {error.filename} cannot be purged ({error.strerror}): mend that, and run sync"
            ) from error

    def _read_logs_of(self, name: str, harness: str | None) -> None:
        """Turns that have not been read yet would otherwise come in with the next sync."""
        with self._catalog.read() as db:
            logs = [path for each in _sessions(db, name, harness) for path in self._log_paths(db, each.id)]
        for path in dict.fromkeys(logs):
            with contextlib.suppress(NotFoundError, UnreadableFileError):  # Such a log cannot be synced either.
                self._logs.read_to_end(path)

    def _log_paths(self, db: Transaction, session_id: int) -> list[str]:
        machine = self._catalog.machine
        return [*session_logs.indexed(db, machine, session_id), *session_logs.cursors(db, machine, session_id)]

    def _logs_holding(self, db: Transaction, target: _Target) -> Iterator[Copy]:
        """A turn's log and the forks that repeat it, and the log of a session that wrote a note."""
        paths = [each.path for each in sources.by_ids(db, _sources_holding(db, target)).values()]
        authors = {each.session_id for each in target.passages if each.kind != "turn" and each.session_id}
        for session_id in authors | {each.id for each in target.sessions}:
            paths += self._log_paths(db, session_id)
        for path in sorted(filter(os.path.exists, set(paths))):
            yield Copy("log", "the harness's own log, which bethink never changes", printable_path(path))


def _sources_holding(db: Transaction, target: _Target) -> list[int]:
    holders = list({each.source_id for each in target.passages if each.source_id})
    return [*holders, *purges.logs_repeating(db, holders)]


def _target(db: Transaction, name: str, harness: str | None, *, by_passage: bool) -> _Target:
    rows = list(passages.rows_by_id(db, [name]).values()) if by_passage else []
    target = _Target(list(passages.by_rows(db, rows).values()))
    if target.passages and not traits_of((passage := target.passages[0]).kind).is_forgettable:
        noun = traits_of(passage.kind).noun
        raise InvalidRequestError(
            f"{name} is part of a {noun}: delete the words from its file and sync, or use `bethink remove --file`"
            " or, if it has no file, `bethink remove-text`"
        )
    if target.passages and passage.kind == "turn":
        rows = purges.turn_rows(db, passage.session_id or 0, passage.record)
    elif not target.passages:
        target.sessions = _sessions(db, name, harness)
        for session in target.sessions:
            rows += purges.turn_rows(db, session.id)
            rows += passages.rows_by_id(db, [note.id for note in notes.of_session(db, session.id)]).values()
    rows += passages.rows_by_id(db, [note.id for note in _left_by_entry(db, name)]).values()
    target.passages = list(passages.by_rows(db, rows).values())
    ids, authors = {name, *target.ids}, {(each.harness, each.name) for each in target.sessions}
    names = [json.dumps(each, ensure_ascii=False) for each in (*ids, *(session for _, session in authors))]
    for change in history.latest_first(db, _holding(names)):
        target.versions += [
            Note(name, split_entry(text)[0], kind="identity")
            for text in change.removed
            if entry_id(change.file, text) == name
        ]
        for note in (*change.notes_removed, *change.notes_added):
            if note.id in ids or (note.kind == "note" and (note.harness, note.session) in authors):
                target.versions.append(note)
    if not (target.ids or target.sessions or passages.forgotten_among(db, [name])):
        raise NotFoundError(f"no note, entry, turn or session has the id {name!r:.80}: recall shows the ids of hits")
    return target


def _holding(names: Collection[str]) -> Callable[[str], bool]:
    return lambda packed: len(names) > _MOST_NAMES_LOOKED_FOR or any(name in packed for name in names)


def _left_by_entry(db: Transaction, name: str) -> list[Note]:
    """What notes.md has kept of an entry, each time that it was removed. The name is the entry's, or such a note's."""
    kept = {
        note: entry_id(note.file or "", written_entry(note.text, note.only_in)) for note in notes.former_entries(db)
    }
    entry = next((its for note, its in kept.items() if note.id == name), name)
    return [note for note, its in kept.items() if its == entry]


def _sessions(db: Transaction, name: str, harness: str | None) -> list[sessions.SessionRow]:
    """With their subagents."""
    name = session_prefixes.completed(db, name, harness)
    found = [each for each in sessions.named(db, name) if harness in (None, each.harness)]
    if len(harnesses := sorted({each.harness for each in found})) > 1:
        raise InvalidRequestError(f"{' and '.join(harnesses)} each have a session {name!r}: name the harness")
    for session in found:
        found += [each for each in sessions.by_ids(db, purges.subagents(db, session.id)).values() if each not in found]
    return found


def _hide(db: Transaction, target: _Target) -> None:
    said = [each for each in target.passages if each.kind == "turn"]
    entries = [each for each in target.passages if each.kind == "identity"]
    speakers = {each.session_id or 0 for each in said} | {each.id for each in target.sessions}
    passages.delete(db, [each.row for each in target.passages if not each.memory_file])
    notes.delete(db, [each.id for each in target.passages if each.kind in notes.NOTE_KINDS])
    for entry in entries:
        file = entry.ref or ""
        identity.set_entries(
            db, file, [text for text in identity.entries(db, file) if entry_id(file, text) != entry.id]
        )
    purges.retire(db, target.ids)
    marks.forget(db, [each.id for each in target.sessions], target.ids)
    projects.forget_sessions(db, [each.id for each in target.sessions])
    deliveries.forget_sessions(db, [each.id for each in target.sessions])
    apart = {each.id: each.name for each in sessions.by_ids(db, list(speakers)).values() if each.scope}
    purges.retire(
        db,
        [
            turns.content_mark(apart[each.session_id], each.created_at, each.text)
            for each in said
            if each.session_id in apart
        ],
    )
    for session_id in speakers:
        turns.close_gaps(db, session_id)
    # A title sums up its session, in words that no search for the text would find.
    purges.clear_titles(db, list(speakers), lambda _: False)
    purges.clear_causes(db, [each.id for each in target.sessions], lambda _: False)
    as_stored = [json.dumps(text, ensure_ascii=False) for text in target.texts]
    _scrub_history(db, set(target.texts).__contains__, set(target.ids), _holding(as_stored))
    passages.collect_garbage(db)


def _scrub_history(
    db: Transaction, quotes: Callable[[str], bool], ids: set[str], may_quote: Callable[[str], bool]
) -> None:
    """What still stands in the files keeps its history. It is reported as a copy."""
    standing = {entry for file in identity.FILES for entry in identity.entries(db, file)}

    def entries(texts: Sequence[str]) -> tuple[str, ...]:
        return tuple(text for text in texts if text in standing or not quotes(split_entry(text)[0]))

    def versions(found: Sequence[Note]) -> tuple[Note, ...]:
        return tuple(note for note in found if note.id not in ids and not quotes(note.text))

    for change in history.latest_first(db, lambda packed: _holding(ids)(packed) or may_quote(packed)):
        scrubbed = replace(
            change,
            before=entries(change.before),
            after=entries(change.after),
            notes_removed=versions(change.notes_removed),
            notes_added=versions(change.notes_added),
        )
        if scrubbed != change:
            history.rewrite(db, scrubbed)


def _copies(db: Transaction, rows: Sequence[int], workspace: os.PathLike[str]) -> Iterator[Copy]:
    found = passages.by_rows(db, rows).values()
    files = sources.by_ids(db, list({each.source_id for each in found if each.source_id}))
    authors = sessions.by_ids(db, list({each.session_id for each in found if each.session_id}))
    for passage in found:
        path = files[passage.source_id].path if passage.source_id else os.path.join(workspace, passage.written_in or "")
        session = authors[passage.session_id].name if passage.session_id else None
        about = f"another {traits_of(passage.kind).noun} that quotes it, which is also in catalog.db and index/"
        yield Copy(passage.kind, about, printable_path(path), passage.id, session)
