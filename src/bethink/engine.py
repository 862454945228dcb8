"""The facade that wires the parts together."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self, Unpack

from bethink import workspace as places
from bethink.config import Config
from bethink.errors import InvalidRequestError
from bethink.ingest import registry
from bethink.ingest.chunker import Chunker, SentenceChunker
from bethink.ingest.events import Removal, SyncEvent, SyncFinished, SyncReport
from bethink.ingest.indexer import Indexer
from bethink.ingest.registry import AddOptions
from bethink.ingest.sync import Ingestion
from bethink.models import Embedder, Reranker, load_embedder, load_reranker
from bethink.readers import Reader, default_readers
from bethink.recall.request import RecallOptions, Request
from bethink.recall.response import Recall, RecallEvent, Shown
from bethink.store.catalog import Catalog
from bethink.store.database import Database
from bethink.store.sqlite import SqliteDatabase
from bethink.store.status import Status, read_status
from bethink.workspace import StrPath, Workspace

if TYPE_CHECKING:
    from bethink.ingest.conversations import SessionSummary
    from bethink.recall.recaller import Recaller
    from bethink.store.indexes import Indexes


class Engine:
    """A workspace, opened by its owner. One engine may serve many threads, and one workspace many processes."""

    def __init__(self, place: Workspace, parts: Ingestion, embedder: Embedder | None, reranker: Reranker) -> None:
        """Use `Engine.open`."""
        self.workspace = place.root
        self.config = parts.config
        self._place = place
        self._parts = parts
        self._catalog = parts.catalog
        self._embedder = embedder
        self._reranker = reranker
        self._indexer = Indexer(parts, embedder, self._catch_up)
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
        readers: Sequence[Reader] = (),
        chunker: Chunker | None = None,
        store: Database | None = None,
    ) -> Self:
        """Open a workspace, creating it if need be. No model is loaded until it is used.

        `readers` come before the built-in ones. The other parts replace those that the config names.
        """
        place = Workspace(workspace)
        if not isinstance(config, Config):
            config = place.load_config() if config is None else Config.load(config)
        cache = places.model_cache(model_cache)
        embedder = embedder or load_embedder(config.embedder, cache)
        reranker = reranker or load_reranker(config.reranker, cache)
        chunker = chunker or SentenceChunker(config.index.chunk_tokens, config.index.overlap_tokens)
        place.create()
        catalog = Catalog(store or SqliteDatabase(place.catalog))
        parts = Ingestion(catalog, config, [*readers, *default_readers(config.limits)], chunker, str(place.root))
        return cls(place, parts, embedder, reranker)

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
        for model in (self._embedder, self._reranker):
            getattr(model, "prepare", lambda: None)()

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
        additions = registry.additions(path, name, options)
        return self._indexer.add(additions, embed=options.get("embed", True), dry_run=options.get("dry_run", False))

    def sync(self, name: str | None = None, *, embed: bool = True, dry_run: bool = False) -> SyncReport:
        """Read what has changed in one collection, or in all, and make the missing vectors."""
        return _report(self.sync_stream(name, embed=embed, dry_run=dry_run))

    def sync_stream(self, name: str | None = None, *, embed: bool = True, dry_run: bool = False) -> Iterator[SyncEvent]:
        return self._indexer.sync(name, embed=embed, dry_run=dry_run)

    def remove(self, name: str | None = None, *, file: StrPath | None = None) -> Removal:
        """Un-index a collection, or one file. The files themselves are never touched."""
        if (name is None) == (file is None):
            raise InvalidRequestError("say what to remove: either a collection's name or a file")
        return self._indexer.remove(name) if name is not None else self._indexer.remove_file(file or "")

    def clear(self) -> Removal:
        """Un-index every collection. Notes and identity stay."""
        return self._indexer.clear()

    def recall(self, query: str, limit: int | None = None, **options: Unpack[RecallOptions]) -> Recall:
        """The passages that best answer a question. docs/recall.md lists the options."""
        return self._recaller.recall(Request.parse(query, {"limit": limit, **options}, self.config.limits))

    def recall_stream(
        self, query: str, limit: int | None = None, **options: Unpack[RecallOptions]
    ) -> Iterator[RecallEvent]:
        """A response by keyword at once, and then that of `recall`."""
        request = Request.parse(query, {"limit": limit, **options}, self.config.limits)
        yield RecallEvent("keyword", self._recaller.recall(replace(request, rerank=False), keyword_only=True))
        yield RecallEvent("final", self._recaller.recall(request))

    def show(self, id: str, *, around: int = 1) -> Shown:
        """A hit's whole passage, with `around` neighbours on each side."""
        return self._recaller.show(id, around)

    def sessions(
        self, *, limit: int = 20, harness: str | None = None, project: str | None = None, subagents: bool = False
    ) -> list[SessionSummary]:
        """The conversations that have been read, the latest first."""
        from bethink.ingest.conversations import list_sessions

        with self._catalog.read() as db:
            return list_sessions(db, limit=limit, harness=harness, project=project, subagents=subagents)

    def status(self) -> Status:
        from bethink.lexical import kernel_name

        return read_status(self._catalog, str(self.workspace), kernel_name(), self._model)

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


def _report(events: Iterator[SyncEvent]) -> SyncReport:
    return next(event.report for event in events if isinstance(event, SyncFinished))
