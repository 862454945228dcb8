"""The facade that wires the parts together."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, Self, Unpack

from bethink.api.operations import EngineCalls
from bethink.api.options import AddOptions, Place, RemoveOptions
from bethink.api.types.apps import AddedText
from bethink.api.types.exchange import Exported, Merged
from bethink.api.types.memory import Forgotten
from bethink.api.types.recall import Recall
from bethink.api.types.sessions import SessionRecalls
from bethink.api.types.status import Status
from bethink.api.types.sync import Removal, SyncEvent, SyncFinished, SyncReport
from bethink.api.types.upkeep import Backup, Reindexed
from bethink.config import Config
from bethink.core.closing import Closing
from bethink.core.errors import InvalidRequestError
from bethink.gate import Gate
from bethink.ingest.chunker import Chunker, SentenceChunker
from bethink.ingest.context import IngestContext
from bethink.ingest.watch_state import Pause
from bethink.live import missed
from bethink.memory.memory_store import MemoryStore
from bethink.memory.shell import surrounding_shells
from bethink.models import Embedder, Reranker, is_remote, load_embedder, load_reranker
from bethink.models.llm import LLM, load_llm
from bethink.oversight.calls import Oversight
from bethink.readers import Reader, default_readers
from bethink.recall.request import Request
from bethink.shared_calls import Shared
from bethink.store.backends.opening import open_catalog
from bethink.store.database import Database, Transaction
from bethink.store.status import read_status
from bethink.workspace import folder as places
from bethink.workspace.folder import StrPath, Workspace

if TYPE_CHECKING:
    from bethink.answer.answerer import Answerer
    from bethink.exchange.importing import Importing
    from bethink.ingest.indexer import Indexer
    from bethink.ingest.watcher import Watcher
    from bethink.live.hooks import Hooks
    from bethink.memory.forgetting import Forgetting
    from bethink.memory.owner import Memory
    from bethink.memory.session import Caller, Namer
    from bethink.recall.recaller import Recaller
    from bethink.session import Session
    from bethink.store.search.indexes import Indexes


class Engine(Shared, Oversight, EngineCalls, Closing):
    """A workspace, opened by its owner. One engine may serve many threads, and one workspace many processes."""

    def __init__(
        self, place: Workspace, parts: IngestContext, embedder: Embedder | None, reranker: Reranker, llm: LLM | None
    ) -> None:
        """Use `Engine.open`."""
        self.workspace = place.root
        self.config = parts.config
        self._place = place
        self._parts = parts
        self._catalog = parts.catalog
        self._embedder = embedder
        self._reranker = reranker
        self._llm = llm
        self._store = MemoryStore(parts.catalog, parts.config, place.root, embedder)
        self._gate = Gate(self._store, self._record_missed_hooks, lambda: self._forgetting.resume())
        self._recaller = lambda: self._search_parts()[1]
        self._answerer = cache(self._new_answerer)
        self._searching: tuple[Indexes, Recaller] | None = None
        self._lock = threading.Lock()

    @classmethod
    def open(
        cls,
        workspace: StrPath | None = None,
        *,
        config: Config | StrPath | None = None,
        model_cache: StrPath | None = None,
        embedder: Embedder | None = None,
        reranker: Reranker | None = None,
        llm: LLM | None = None,
        readers: Sequence[Reader] = (),
        chunker: Chunker | None = None,
        store: Database | None = None,
    ) -> Self:
        """Open a workspace, creating it if need be. No model is loaded until it is used.

        `readers` come before the built-in ones. The other parts replace those that the config names.
        """
        place = Workspace(workspace)
        config = place.choose_config(config)
        cache = places.model_cache(model_cache)
        embedder = embedder or load_embedder(config.embedder, cache)
        reranker = reranker or load_reranker(config.reranker, cache)
        llm = llm or load_llm(config.answer, cache)
        chunker = chunker or SentenceChunker(config.index.chunk_tokens, config.index.overlap_tokens)
        place.create()
        catalog = open_catalog(place, config.store, store, partial(_back_up_before_migrating, place, config))
        parts = IngestContext(catalog, config, [*readers, *default_readers(config.limits)], chunker, str(place.root))
        engine = cls(place, parts, embedder, reranker, llm)
        try:
            engine._store.refresh()
        except BaseException:
            engine.close()
            raise
        return engine

    def close(self) -> None:
        if self._searching:
            self._searching[0].release()
        self._catalog.close()

    def init(self) -> None:
        """Write the commented config if there is none, and fetch the models now, not at their first use."""
        self._place.write_default_config()
        for model in (self._embedder, self._reranker, self._llm):
            getattr(model, "prepare", lambda: None)()

    def warm_up(self) -> None:
        """Load what a recall needs, and the reranker if it is at hand, so that the first call is as quick as any."""
        self._recaller().recall(Request("warm up"))
        if self._embedder and not is_remote(self._embedder):
            self._embedder.embed_query("warm up")
        if getattr(self._reranker, "is_cached", bool)():
            self._reranker.score("warm up", ["warm up"])

    def watcher(self) -> Watcher:
        """Its `run(stop)` keeps every collection in step and makes the missing vectors, until that event is set."""
        from bethink.ingest.watcher import Watcher

        return Watcher(self._parts, self._indexer, self._model)

    @cached_property
    def memory(self) -> Memory:  # type: ignore[override]
        """Notes and identity in the owner's hands: the five actions, review, history and undo."""
        from bethink.memory.owner import Memory

        return Memory(self._store, self._gate.run)

    def session(
        self,
        id: str | None,
        harness: str | None = None,
        *,
        reported: bool = True,
        client: str | None = None,
        project: Place | None = None,
        _named_by: Namer = "owner",
    ) -> Session:
        """Act as an agent's session. Without `harness` it is a plain one, unless only a harness knows the id.

        A long opaque id may be cut short, as it is in a hit's header.
        With `reported=False` nothing tells what it reads, so all that it writes is untrusted, unless the config
        vouches for its `client`. Only such a session may lack an id.
        What it writes belongs to `project`, which by default is the one that its hooks, its log or `inject` tell of.
        """
        from bethink.memory.session import Caller

        self._record_missed_hooks()
        caller = Caller.identify(
            self._store, id, harness, reported=reported, client=client, by=_named_by, project=project
        )
        return self._session(caller)

    def shell_session(self) -> Session | None:
        """The session whose shell this process runs in, or None in the owner's terminal."""
        if not (shells := surrounding_shells()):
            return None
        from bethink.memory.session import Caller

        self._record_missed_hooks()
        return self._session(Caller.in_shells(shells))

    @cached_property
    def hooks(self) -> Hooks:
        """Where harnesses report their sessions' events."""
        from bethink.live.hooks import Hooks

        return Hooks(self._store, self._parts, self._session)

    def export_lines(self) -> Iterator[bytes]:
        """The lines that `export` would write, for a caller that has no file. They are of one moment."""
        from bethink.exchange.exporting import export_lines

        self._record_missed_hooks()
        return export_lines(self._store)

    def merge_lines(self, file: Iterable[bytes | str], *, embed: bool = True, forget: bool = False) -> Merged:
        """`merge`, from an open file or its lines. Other writers wait while it is read."""
        self._record_missed_hooks()
        return self._importing().merge(file, "the export", embed=embed, forget=forget)

    def _add(self, **arguments: Any) -> SyncReport:
        return _report(self._add_stream(**arguments))

    def _add_stream(
        self, path: StrPath | Iterable[StrPath], name: str | None, **options: Unpack[AddOptions]
    ) -> Iterator[SyncEvent]:
        from bethink.ingest import registry
        from bethink.memory import inputs

        additions = registry.additions(path, name, options)
        if (project := options.get("project")) is not None:
            additions = [replace(each, project=inputs.project(project)) for each in additions]
        consent, embed, dry_run = registry.consent(options), options.get("embed", True), options.get("dry_run", False)
        events = self._indexer.add(additions, consent, embed=embed, dry_run=dry_run)
        return Pause(self.workspace).heeded_by(events) if options.get("pausable") else events

    def _add_text(self, **arguments: Any) -> AddedText:
        from bethink.apps import texts

        return texts.add(self._store, self._parts, **arguments)

    def _texts(self, name: str | None, limit: int) -> list[AddedText]:
        from bethink.apps import texts

        return texts.listed(self._store, name, limit)

    def _remove_text(self, name: str) -> Removal:
        from bethink.apps import texts

        removal = texts.remove(self._store, name)
        self._catch_up()
        return removal

    def _sync(self, **arguments: Any) -> SyncReport:
        return _report(self._sync_stream(**arguments))

    def _sync_stream(self, name: str | None, embed: bool, dry_run: bool, pausable: bool) -> Iterator[SyncEvent]:
        events = self._indexer.sync(name, embed=embed, dry_run=dry_run)
        return Pause(self.workspace).heeded_by(events) if pausable else events

    def _remove(self, name: str | None, file: StrPath | None, **options: Unpack[RemoveOptions]) -> Removal:
        if (name is None) == (file is None):
            raise InvalidRequestError("say what to remove: either a collection's name or a file")
        return (
            self._indexer.remove(name, options) if name is not None else self._indexer.remove_file(file or "", options)
        )

    def _clear(self, **options: Unpack[RemoveOptions]) -> Removal:
        return self._indexer.clear(options)

    def _preview(self, query: str, **options: Any) -> Recall:
        return self._recaller().recall(Request.parse(query, options, self.config.limits))

    def _forget(self, id: str | None, session: str | None, harness: str | None, dry_run: bool) -> Forgotten:
        return self._forgetting.forget(id, session, harness, dry_run)

    def _recalls(self, limit: int) -> list[SessionRecalls]:
        from bethink.memory.recall_history import recalls_by_session

        with self._catalog.read() as db:
            return recalls_by_session(db, self.workspace, limit)

    def _status(self) -> Status:
        from bethink.lexical import kernel_name

        remote = self._embedder is not None and is_remote(self._embedder)
        place, preset = str(self.workspace), self.config.embedder.model
        status = read_status(self._catalog, place, kernel_name(), self._model, is_remote=remote, preset=preset)
        return replace(status, device=getattr(self._embedder, "device", None))

    def _backup(self, path: StrPath, plain: bool, overwrite: bool) -> Backup:
        from bethink.upkeep.backing_up import back_up

        return back_up(self._catalog, self._place, self.config, path, plain=plain, overwrite=overwrite)

    def _export(self, path: StrPath, overwrite: bool) -> Exported:
        from bethink.exchange.exporting import export

        return export(self._store, path, overwrite=overwrite)

    def _merge(self, path: StrPath, embed: bool, forget: bool) -> Merged:
        return self._importing().merge_file(path, embed=embed, forget=forget)

    def _importing(self) -> Importing:
        from bethink.exchange.importing import Importing

        return Importing(self._store, self._parts, self._indexer, self._forgetting, self._catch_up)

    def _reindex(self) -> Reindexed:
        from bethink.store.index_checks import reindex

        return reindex(self._catalog, self._place.index, self.config.index, self._model)

    def _session(self, caller: Caller) -> Session:
        from bethink.session import Session

        return Session(self, caller)

    def _record_missed_hooks(self) -> None:
        if missed.waiting(self.workspace):
            self.hooks.catch_up()

    @cached_property
    def _indexer(self) -> Indexer:
        from bethink.ingest.indexer import Indexer

        return Indexer(self._parts, self._embedder, self._catch_up)

    @cached_property
    def _forgetting(self) -> Forgetting:
        from bethink.memory.forgetting import Forgetting

        return Forgetting(self._store, self._parts.logs, lambda: self._search_parts()[0].catch_up(purge=True))

    def _new_answerer(self) -> Answerer:
        from bethink.answer.answerer import Answerer

        return Answerer(self.config, self._llm, self._reranker)

    @property
    def _model(self) -> str | None:
        return self._embedder.fingerprint if self._embedder else None

    def _catch_up(self) -> None:
        self._search_parts()[0].catch_up()

    def _search_parts(self) -> tuple[Indexes, Recaller]:
        """Made on first use, since they bring in NumPy."""
        with self._lock:
            if self._searching is None:
                from bethink.recall.recaller import Recaller
                from bethink.store.search.indexes import Indexes

                indexes = Indexes(self._catalog, self._place.index, self.config.index, self._model)
                where = {"machine": self._catalog.machine, "chunker": self._parts.chunker.fingerprint}
                self._searching = indexes, Recaller(indexes, self.config, self._embedder, self._reranker, **where)
            return self._searching


def _back_up_before_migrating(place: Workspace, config: Config, db: Transaction, machine: str) -> None:
    from bethink.upkeep.backing_up import back_up_before_migrating

    back_up_before_migrating(db, machine, place, config)


def _report(events: Iterator[SyncEvent]) -> SyncReport:
    return next(event.report for event in events if isinstance(event, SyncFinished))
