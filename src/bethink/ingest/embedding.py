"""Drains the embedding queue. It can be stopped at any moment, and run by several processes at once."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence

from bethink.api.types.sync import Progress
from bethink.core import turns
from bethink.core.errors import ModelError
from bethink.core.trust import Sensitivity
from bethink.models import Embedder, is_remote
from bethink.store.catalog import Catalog
from bethink.store.tables import vectors
from bethink.store.tables.vectors import Embedded, Pending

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
        """Embed everything that lacks a vector: notes first, and then the newest."""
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
            with self._catalog.read() as db:
                is_another = vectors.current_model(db) != self._model
            if is_another:
                with self._catalog.write() as db:
                    vectors.switch_model(db, self._model)
            self._embed_next(rows)

    def _embed_next(self, only: Sequence[int]) -> int | None:
        with self._catalog.write_unflushed() as db:
            if vectors.current_model(db) != self._model:
                raise ModelError("another process changed the workspace's embedder: use one config for one workspace")
            claimed = vectors.claim(db, self._batch, self._clearance, only)
        if not claimed:
            return None
        started = time.monotonic()
        # Of passages that share a key, a turn needs the most.
        distinct = {each.key: each for each in sorted(claimed, key=lambda each: each.is_turn)}
        with turns.aside():
            made = self._embed(list(distinct.values()))
        is_quick = time.monotonic() - started < _BATCH_SECONDS
        self._batch = min(_LARGEST_BATCH, self._batch * 2) if is_quick else max(_SMALLEST_BATCH, self._batch // 2)
        with self._catalog.write() as db:
            return vectors.store(db, self._model, made)

    def _embed(self, batch: list[Pending]) -> dict[bytes, Embedded]:
        from bethink.store.tables import word_codes

        read = getattr(self._embedder, "read_passages", None)
        by_word = [each for each in batch if read and each.is_turn]
        whole = [each for each in batch if not (read and each.is_turn) and not each.has_vector]
        readings = read([each.text for each in by_word]) if read and by_word else []
        embedded: object = self._embedder.embed_passages([each.text for each in whole]) if whole else []
        packed = _packed(by_word, [each.vector for each in readings]) | _packed(whole, embedded)
        codes = {each.key: word_codes.pack(reading.states) for each, reading in zip(by_word, readings, strict=True)}
        self.texts_embedded += len(packed)
        return {
            each.key: Embedded(
                None if each.has_vector else packed[each.key], codes.get(each.key, b"") if each.is_turn else None
            )
            for each in batch
        }


def _packed(batch: list[Pending], made: object) -> dict[bytes, bytes]:
    import numpy as np

    from bethink.store.search.vector_codes import pack, unit_length

    if not batch:
        return {}
    embedded = np.asarray(made, np.float32)
    if embedded.ndim != 2 or len(embedded) != len(batch) or not embedded.size or not np.isfinite(embedded).all():
        raise ModelError(f"the embedder did not return one finite vector for each of {len(batch)} texts")
    return {each.key: pack(vector) for each, vector in zip(batch, unit_length(embedded), strict=True)}


def clearance_of(embedder: Embedder) -> Sensitivity:
    """Secret text never goes to a server on another machine."""
    return Sensitivity.PRIVATE if is_remote(embedder) else Sensitivity.SECRET
