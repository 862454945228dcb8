"""The facade that wires the parts together."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self, Unpack

from bethink import workspace as places
from bethink.api.options import RecallOptions
from bethink.api.types.recall import Recall, RecallEvent, Shown
from bethink.api.types.status import Status
from bethink.api.types.sync import Removal, SyncEvent, SyncFinished, SyncReport
from bethink.config import Config
from bethink.errors import InvalidRequestError
from bethink.ingest.chunker import Chunker, SentenceChunker
from bethink.ingest.parts import Ingestion
from bethink.memory import recall_log
from bethink.memory.desk import Desk
from bethink.models import Embedder, Reranker, load_embedder, load_reranker
from bethink.models.llm import LLM, load_llm
from bethink.readers import Reader, default_readers
from bethink.recall.request import Request
from bethink.store import purges
from bethink.store.database import Database, Transaction
from bethink.store.opening import open_catalog
from bethink.store.status import read_status
from bethink.workspace import StrPath, Workspace

if TYPE_CHECKING:
    from bethink.answer.answerer import Answerer
    from bethink.api.options import AddOptions, NoteOptions
    from bethink.api.types.answer import Answer, AnswerEvent
    from bethink.api.types.memory import Forgotten, Saved
    from bethink.api.types.sessions import SessionRecalls, SessionSummary
    from bethink.api.types.upkeep import Backup, Reindexed
    from bethink.ingest.indexer import Indexer
    from bethink.ingest.watcher import Watcher
    from bethink.live.hooks import Hooks
    from bethink.memory.forgetting import Forgetting
    from bethink.memory.owner import Memory
    from bethink.memory.session import Caller, Namer
    from bethink.recall.recaller import Recaller
    from bethink.session import Session
    from bethink.store.indexes import Indexes


class Engine:
    """A workspace, opened by its owner. One engine may serve many threads, and one workspace many processes."""

    def __init__(
        self, place: Workspace, parts: Ingestion, embedder: Embedder | None, reranker: Reranker, llm: LLM | None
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
        self._desk = Desk(parts.catalog, parts.config, place.root, embedder)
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
        parts = Ingestion(catalog, config, [*readers, *default_readers(config.limits)], chunker, str(place.root))
        engine = cls(place, parts, embedder, reranker, llm)
        try:
            engine._desk.refresh()
        except BaseException:
            engine.close()
            raise
        return engine

    def close(self) -> None:
        if self._searching:
            self._searching[0].release()
        self._catalog.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def init(self) -> None:
        """Write the commented config if there is none, and fetch the models now, not at their first use."""
        self._place.write_default_config()
        for model in (self._embedder, self._reranker, self._llm):
            getattr(model, "prepare", lambda: None)()

    def warm_up(self) -> None:
        """Load what a recall needs, and the reranker if it is at hand, so that the first call is as quick as any."""
        self._recaller.recall(Request("warm up"))
        if self._embedder and not getattr(self._embedder, "is_remote", False):
            self._embedder.embed_query("warm up")
        if getattr(self._reranker, "is_cached", bool)():
            self._reranker.score("warm up", ["warm up"])

    def add(
        self, path: StrPath | Iterable[StrPath], name: str | None = None, **options: Unpack[AddOptions]
    ) -> SyncReport:
        """Index a folder or a file as a collection, or several as one each. Adding one again syncs it.

        It returns once the vectors are made, unless `embed=False`.
        """
        return _report(self.add_stream(path, name, **options))

    def add_stream(
        self, path: StrPath | Iterable[StrPath], name: str | None = None, **options: Unpack[AddOptions]
    ) -> Iterator[SyncEvent]:
        """`add`, step by step. Stop reading at any event, and the next sync goes on from there."""
        from bethink.ingest import registry

        additions = registry.additions(path, name, options)
        self._settle()
        return self._indexer.add(additions, embed=options.get("embed", True), dry_run=options.get("dry_run", False))

    def sync(self, name: str | None = None, *, embed: bool = True, dry_run: bool = False) -> SyncReport:
        """Read what has changed in one collection, or in all, and make the missing vectors."""
        return _report(self.sync_stream(name, embed=embed, dry_run=dry_run))

    def sync_stream(self, name: str | None = None, *, embed: bool = True, dry_run: bool = False) -> Iterator[SyncEvent]:
        self._settle()
        return self._indexer.sync(name, embed=embed, dry_run=dry_run)

    def watcher(self) -> Watcher:
        """Its `run(stop)` keeps every collection in step and makes the missing vectors, until that event is set."""
        from bethink.ingest.watcher import Watcher

        return Watcher(self._parts, self._indexer, self._model)

    def remove(self, name: str | None = None, *, file: StrPath | None = None) -> Removal:
        """Un-index a collection, or one file. The files themselves are never touched."""
        if (name is None) == (file is None):
            raise InvalidRequestError("say what to remove: either a collection's name or a file")
        self._settle()
        return self._indexer.remove(name) if name is not None else self._indexer.remove_file(file or "")

    def clear(self) -> Removal:
        """Un-index every collection. Notes and identity stay."""
        self._settle()
        return self._indexer.clear()

    def recall(self, query: str, limit: int | None = None, **options: Unpack[RecallOptions]) -> Recall:
        """The passages that best answer a question. docs/recall.md lists the options."""
        return self._recall(Request.parse(query, {"limit": limit, **options}, self.config.limits))

    def recall_stream(
        self, query: str, limit: int | None = None, **options: Unpack[RecallOptions]
    ) -> Iterator[RecallEvent]:
        """A response by keyword at once, and then that of `recall`."""
        request = Request.parse(query, {"limit": limit, **options}, self.config.limits)
        self._desk.refresh()
        yield RecallEvent("keyword", self._recaller.recall(replace(request, rerank=False), keyword_only=True))
        yield RecallEvent("final", self._recall(request))

    def preview(self, query: str, limit: int | None = None, **options: Unpack[RecallOptions]) -> Recall:
        """What `recall` would return, for a query that is still being typed. It stays out of the recall log."""
        self._settle()
        return self._recaller.recall(Request.parse(query, {"limit": limit, **options}, self.config.limits))

    def show(self, id: str, *, around: int = 1) -> Shown:
        """A hit's whole passage, with `around` neighbours on each side."""
        self._desk.refresh()
        return self._recaller.show(id, around)

    def ask(self, question: str, limit: int | None = None, **options: Unpack[RecallOptions]) -> Answer:
        """An answer from the best passages, with citations that can be checked."""
        return self._answerer.ask(question, {"limit": limit, **options}, self._recall)

    def ask_stream(
        self, question: str, limit: int | None = None, **options: Unpack[RecallOptions]
    ) -> Iterator[AnswerEvent]:
        return self._answerer.stream(question, {"limit": limit, **options}, self._recall)

    @cached_property
    def memory(self) -> Memory:
        """Notes and identity in the owner's hands: the five actions, review, history and undo."""
        from bethink.memory.owner import Memory

        return Memory(self._desk)

    def note(self, text: str, **options: Unpack[NoteOptions]) -> Saved:
        """Save a note of the owner's. Recall finds it as soon as this returns."""
        return self.memory.note(text, **options)

    def forget(self, id: str | None = None, *, session: str | None = None, harness: str | None = None) -> Forgotten:
        """Purge a note, an entry, a turn or a session from the workspace, and list the copies that remain."""
        self._catch_up_with_hooks()  # A missed event may quote what is to go.
        return self._forgetting.forget(id, session, harness)

    def session(
        self,
        id: str | None,
        harness: str | None = None,
        *,
        reported: bool = True,
        client: str | None = None,
        _named_by: Namer = "owner",
    ) -> Session:
        """Act as an agent's session. Without `harness` it is a plain one, unless only a harness knows the id.

        A long opaque id may be cut short, as it is in a hit's header.
        With `reported=False` nothing tells what it reads, so all that it writes is untrusted, unless the config
        vouches for its `client`. Only such a session may lack an id.
        """
        from bethink.memory.session import Caller

        self._catch_up_with_hooks()
        return self._session(Caller.identify(self._desk, id, harness, reported=reported, client=client, by=_named_by))

    def shell_session(self) -> Session | None:
        """The session whose shell this process runs in, or None in the owner's terminal."""
        from bethink.memory.shell import surrounding_shells

        if not (shells := surrounding_shells()):
            return None
        from bethink.memory.session import Caller

        self._catch_up_with_hooks()
        return self._session(Caller.in_shells(shells))

    @cached_property
    def hooks(self) -> Hooks:
        """Where harnesses report their sessions' events."""
        from bethink.live.hooks import Hooks

        return Hooks(self._desk, self._parts, self._session)

    def sessions(
        self, *, limit: int = 20, harness: str | None = None, project: str | None = None, subagents: bool = False
    ) -> list[SessionSummary]:
        """The conversations that have been read, the latest first."""
        from bethink.ingest.conversations import list_sessions

        with self._desk.reading() as db:
            return list_sessions(db, limit=limit, harness=harness, project=project, subagents=subagents)

    def recalls(self, *, limit: int = 100) -> list[SessionRecalls]:
        """The latest recalls, by session, each with the passages that it gave."""
        from bethink.memory.recall_history import recalls_by_session

        self._settle()
        with self._desk.reading() as db:
            return recalls_by_session(db, self.workspace, limit)

    def status(self) -> Status:
        from bethink.lexical import kernel_name

        self._settle()
        return read_status(self._catalog, str(self.workspace), kernel_name(), self._model)

    def backup(self, path: StrPath, *, plain: bool = False, overwrite: bool = False) -> Backup:
        """Write an archive for `bethink.restore`, or with `plain` a folder that needs no bethink to read."""
        from bethink.upkeep.backing_up import back_up

        self._catch_up_with_hooks()
        self._settle()
        return back_up(self._catalog, self._place, self.config, path, plain=plain, overwrite=overwrite)

    def reindex(self) -> Reindexed:
        """Build the indexes anew from the catalog. No file is read and nothing is embedded."""
        from bethink.upkeep.reindexing import reindex

        self._settle()
        return reindex(self._catalog, self._place, self.config, self._model)

    def _recall(self, request: Request) -> Recall:
        self._settle()
        found = self._recaller.recall(request)
        recall_log.append(self.workspace, None, found)
        return found

    def _session(self, caller: Caller) -> Session:
        from bethink.session import Session

        return Session(self._desk, caller, lambda: self._recaller, lambda: self._answerer)

    def _catch_up_with_hooks(self) -> None:
        from bethink.live import missed

        if missed.waiting(self.workspace):
            self.hooks.catch_up()

    def _settle(self) -> None:
        """Take in the owner's edits of the memory files, and finish a purge that was cut short."""
        with self._desk.reading() as db:
            is_unfinished = bool(purges.unfinished(db))
        if is_unfinished:
            self._forgetting.resume()

    @cached_property
    def _indexer(self) -> Indexer:
        from bethink.ingest.indexer import Indexer

        return Indexer(self._parts, self._embedder, self._catch_up)

    @cached_property
    def _forgetting(self) -> Forgetting:
        from bethink.memory.forgetting import Forgetting

        return Forgetting(self._desk, self._parts.logs, lambda: self._search_parts()[0].catch_up(rebuild=True))

    @cached_property
    def _answerer(self) -> Answerer:
        from bethink.answer.answerer import Answerer

        return Answerer(self.config, self._llm, self._reranker)

    @property
    def _model(self) -> str | None:
        return self._embedder.fingerprint if self._embedder else None

    @property
    def _recaller(self) -> Recaller:
        return self._search_parts()[1]

    def _catch_up(self) -> None:
        self._search_parts()[0].catch_up()

    def _search_parts(self) -> tuple[Indexes, Recaller]:
        """Made on first use, since they bring in NumPy."""
        with self._lock:
            if self._searching is None:
                from bethink.recall.recaller import Recaller
                from bethink.store.indexes import Indexes

                indexes = Indexes(self._catalog, self._place.index, self.config.index.analyzer, self._model)
                where = {"machine": self._catalog.machine, "chunker": self._parts.chunker.fingerprint}
                self._searching = indexes, Recaller(indexes, self.config, self._embedder, self._reranker, **where)
            return self._searching


def _back_up_before_migrating(place: Workspace, config: Config, db: Transaction, machine: str) -> None:
    from bethink.upkeep.backing_up import back_up_before_migrating

    back_up_before_migrating(db, machine, place, config)


def _report(events: Iterator[SyncEvent]) -> SyncReport:
    return next(event.report for event in events if isinstance(event, SyncFinished))
