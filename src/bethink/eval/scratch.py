"""Engines on a scratch workspace, with the owner's settings or a variant of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bethink.api.types.sync import Progress, SyncFinished, SyncReport
from bethink.config import Config
from bethink.core.errors import InvalidRequestError, ModelError
from bethink.engine import Engine
from bethink.models import Embedder, load_embedder, load_reranker
from bethink.workspace.folder import model_cache


class Variant(NamedTuple):
    name: str
    config: Config
    rerank: bool = False


class ScratchEngines:
    """The base of a measurement. Its engines share their models, which are thus loaded once."""

    def __init__(
        self,
        config: Config,
        cache: Path | None = None,
        *,
        embedder: Embedder | None = None,
        on_progress: Callable[[Progress], None] = lambda _: None,
    ) -> None:
        self._on_progress = on_progress
        self._config = replace(config, store="")  # Never a shared store.
        self._embedder = embedder or load_embedder(config.embedder, model_cache(cache))
        self._reranker = load_reranker(config.reranker, model_cache(cache))

    def variants(self, signals: Iterable[str], *, ablate: bool, rerank: bool) -> list[Variant]:
        """The first is the settings as they are."""
        variants = [Variant("default", self._config)]
        if rerank:
            self._reranker.prepare()  # Recall would go on without it.
            variants.append(Variant("reranked", self._config, rerank=True))
        return [*variants, *self._ablations(signals)] if ablate else variants

    def open(self, workspace: Path, variant: Variant | None = None) -> Engine:
        config = variant.config if variant else self._config
        embedder = None if config.embedder.model == "none" else self._embedder
        return Engine.open(workspace, config=config, embedder=embedder, reranker=self._reranker)

    def _ablations(self, signals: Iterable[str]) -> Iterator[Variant]:
        config, recall = self._config, self._config.recall
        for name in dict.fromkeys(signals):
            switched_off = replace(recall, signals_off=(*recall.signals_off, name))
            yield Variant(f"without {name}", replace(config, recall=switched_off))
        if self._embedder:
            yield Variant("keyword only", replace(config, embedder=replace(config.embedder, model="none")))
        other = "rrf" if recall.fusion == "score" else "score"
        yield Variant(f"{other} fusion", replace(config, recall=replace(recall, fusion=other)))


def add(engine: Engine, path: Path, on_progress: Callable[[Progress], None]) -> SyncReport:
    """Index a set's texts. Figures from a half-embedded set would mislead, so that is an error."""
    for event in engine.add_stream(path):
        if isinstance(event, Progress):
            on_progress(event)
        elif isinstance(event, SyncFinished):
            report = event.report
    if report.vectors_missing and engine.config.embedder.model != "none":
        raise ModelError(f"the set was not embedded: {' '.join(report.warnings)}")
    return report


def require_indexed(engine: Engine, last: SyncReport) -> None:
    if not engine.status().passages:
        reasons = [skipped.reason for skipped in last.skipped] or ["it holds no turn or document"]
        raise InvalidRequestError(f"nothing of the set could be indexed: {reasons[0]}")
