"""Drains the embedding queue. It can be stopped at any moment, and run by several processes at once."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence

from bethink.errors import ModelError
from bethink.ingest.events import Progress
from bethink.models import Embedder
from bethink.store import vectors
from bethink.store.catalog import Catalog
from bethink.trust import Sensitivity

# A batch is what an interruption loses. It grows while the model is quick, so that commits do not set the pace.
_SMALLEST_BATCH, _LARGEST_BATCH = 32, 2048
_BATCH_SECONDS = 1.0


class Embedding:
    def __init__(self, catalog: Catalog, embedder: Embedder) -> None:
        self._catalog = catalog
        self._embedder = embedder
        self._model = embedder.fingerprint
        self._clearance = clearance_of(embedder)
        self._batch = _SMALLEST_BATCH
        self.texts_embedded = 0

    def drain(self) -> Iterator[Progress]:
        """Embed everything that lacks a vector, newest first."""
        with self._catalog.write() as db:
            vectors.switch_model(db, self._model)
            total = vectors.queue_length(db, self._clearance)
        done = 0
        if total:
            yield Progress("embedding", 0, total)
        while total and (completed := self._embed_next(())) is not None:
            done += completed
            yield Progress("embedding", done, max(done, total))
        if done:
            with self._catalog.write() as db:
                vectors.drop_other_models(db, self._model)

    def embed_rows(self, rows: Sequence[int]) -> None:
        """Embed these passages now, ahead of the queue."""
        if rows:
            with self._catalog.write() as db:
                vectors.switch_model(db, self._model)
            self._embed_next(rows)

    def _embed_next(self, only: Sequence[int]) -> int | None:
        with self._catalog.write() as db:
            if vectors.current_model(db) != self._model:
                raise ModelError("another process changed the workspace's embedder: use one config for one workspace")
            texts = {pending.key: pending.text for pending in vectors.claim(db, self._batch, self._clearance, only)}
        if not texts:
            return None
        started = time.monotonic()
        packed = self._embed(list(texts.values()))
        is_quick = time.monotonic() - started < _BATCH_SECONDS
        self._batch = min(_LARGEST_BATCH, self._batch * 2) if is_quick else max(_SMALLEST_BATCH, self._batch // 2)
        self.texts_embedded += len(texts)
        with self._catalog.write() as db:
            return vectors.store(db, self._model, dict(zip(texts, packed, strict=True)))

    def _embed(self, texts: list[str]) -> list[bytes]:
        import numpy as np

        from bethink.store.vector_codes import pack, unit_length

        embedded = np.asarray(self._embedder.embed_passages(texts), np.float32)
        if embedded.ndim != 2 or len(embedded) != len(texts) or not embedded.size or not np.isfinite(embedded).all():
            raise ModelError(f"the embedder did not return one finite vector for each of {len(texts)} texts")
        return [pack(vector) for vector in unit_length(embedded)]


def clearance_of(embedder: Embedder) -> Sensitivity:
    """Secret text never goes to a server on another machine."""
    return Sensitivity.PRIVATE if getattr(embedder, "is_remote", False) else Sensitivity.SECRET
