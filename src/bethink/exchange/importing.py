"""An import as a whole: one transaction, so that a bad line changes nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from bethink.api.types.exchange import Merged
from bethink.api.types.sync import SyncFinished
from bethink.config import MEGABYTE
from bethink.core.errors import InvalidRequestError, NotFoundError
from bethink.core.projects import written_entry
from bethink.core.records import entry_id
from bethink.exchange import jsonl, lines
from bethink.exchange.merge_files import FileMerge
from bethink.exchange.merge_notes import NoteMerge
from bethink.exchange.merge_sessions import merge_sessions
from bethink.exchange.merge_state import MergeState
from bethink.exchange.merge_turns import merge_marks, merge_turns
from bethink.exchange.origins import own_origin
from bethink.exchange.past import proposal_id
from bethink.exchange.texts import merge_texts
from bethink.ingest.context import IngestContext
from bethink.ingest.indexer import Indexer
from bethink.ingest.registry import resolve
from bethink.memory import backups
from bethink.memory.forgetting import Forgetting
from bethink.memory.memory_store import MemoryStore
from bethink.store.database import Transaction
from bethink.store.tables import history, identity, imported, notes, passage_taints, passages
from bethink.upkeep.drafts import reported
from bethink.workspace.folder import StrPath
from bethink.workspace.paths import printable_path


@dataclass(frozen=True)
class Importing:
    store: MemoryStore
    parts: IngestContext
    indexer: Indexer
    forgetting: Forgetting
    catch_up: Callable[[], None]

    def merge_file(self, path: StrPath, *, embed: bool, forget: bool) -> Merged:
        source = Path(resolve(path))
        shown = printable_path(str(source))
        if not source.is_file():
            raise NotFoundError(f"{shown} is not a file: give one that `bethink export` wrote")
        with reported("read", source), source.open("rb") as file:
            merged = self.merge(file, shown, embed=embed, forget=forget)
        backups.remember(self.store.root, source, backups.EXPORTS)
        return merged

    def merge(self, file: Iterable[bytes | str], name: str, *, embed: bool, forget: bool) -> Merged:
        for option, value in (("embed", embed), ("forget", forget)):
            if not isinstance(value, bool):
                raise InvalidRequestError(f"{option} must be true or false, not {value!r:.80}")
        self.store.refresh()
        state, still_held = self._store(
            jsonl.Reader(file, name, self.store.config.limits.transcript_line_mb * MEGABYTE)
        )
        self.store.refresh()
        if purged := len(still_held) if forget else 0:
            self.forgetting.forget_each(still_held)
            with self.store.catalog.write() as db:
                still_held = _forgotten_elsewhere(db)
        self.catch_up()
        events = self.indexer.embed() if embed else ()
        warnings = (each for event in events if isinstance(event, SyncFinished) for each in event.report.warnings)
        return Merged(
            state.header.origin,
            added=dict(+state.added),
            updated=dict(+state.updated),
            tightened=state.tightened,
            for_review=state.for_review,
            held_back=state.held_back,
            forgotten_elsewhere=still_held,
            purged=purged,
            warnings=tuple(warnings),
        )

    def _store(self, reader: jsonl.Reader) -> tuple[MergeState, tuple[str, ...]]:
        catalog, content = self.store.catalog, iter(reader)
        try:
            header = next(content)
            assert isinstance(header, lines.Header)
            with catalog.write() as db:
                state = MergeState(db, header, own_origin(db, self.store.root, catalog.machine))
                _take_in(self.parts, state, content)
                passages.collect_garbage(db)
                return state, _forgotten_elsewhere(db)
        except jsonl.BadLineError as error:
            raise reader.error(error) from None


def _take_in(parts: IngestContext, state: MergeState, content: Iterator[lines.Line]) -> None:
    memory, files = NoteMerge(state), FileMerge(state, parts.catalog.machine)
    first_of_group = {kind: group[0] for group in lines.ORDER for kind in group}
    for kind, group in groupby(content, lambda line: first_of_group[type(line)]):
        match kind:
            case lines.Forgotten:
                for line in group:
                    assert isinstance(line, lines.Forgotten)
                    state.forget(line.id)
            case lines.Project:
                merge_sessions(state, group)
            case lines.Change:
                memory.merge_history(group)
            case lines.Note:
                memory.merge(group)
            case lines.Collection:
                files.learn_collections(group)
            case lines.Log:
                merge_turns(state, files, parts.config.conversations, group)
            case lines.Mark:
                merge_marks(state, group)
            case lines.Document:
                files.merge_documents(group)
            case lines.AddedText:
                merge_texts(state, parts, group)
    memory.drop_withdrawn_offers()


def _forgotten_elsewhere(db: Transaction) -> tuple[str, ...]:
    """The ids by which `forget` knows what is still here, in the history too."""
    if not (ids := imported.forgettings(db)):
        return ()
    stored = passage_taints.by_rows(db, list(passages.rows_by_id(db, list(ids)).values()))
    held = {each.id for each in stored if each.kind != "document"}
    entries = {(file, text) for file in identity.FILES for text in identity.entries(db, file)}
    versions = notes.awaiting_review(db)
    for change in history.latest_first(db):
        versions += (*change.notes_removed, *change.notes_added)
        entries.update((change.file, text) for text in change.removed)
    held |= {entry_id(*entry) for entry in entries if proposal_id(*entry) in ids or entry_id(*entry) in ids}
    for note in versions:
        if note.id in ids or (note.file and entry_id(note.file, written_entry(note.text, note.only_in)) in ids):
            held.add(note.id)
    if not held:  # They are now as if forgotten here, so the owner may write such an entry anew.
        imported.drop_forgettings(db)
    return tuple(sorted(held))
