"""An embedder behind an OpenAI-compatible server, such as Ollama or llama-server."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from bethink.config import EmbedderConfig
from bethink.models.cosines import CosineScale, measure_scale
from bethink.models.server import RefusedRequestError, Server
from bethink.models.sources import digest

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_BATCH = 32
_QUERY_SECONDS = 30
_BATCH_SECONDS = 300
# Servers cut long input without a word and do not tell their window. This much is about 400 tokens in most languages.
_WINDOW_BYTES = 1500


class EndpointEmbedder:
    def __init__(self, config: EmbedderConfig) -> None:
        self._config = config
        self._url = config.endpoint.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self._server = Server(self._url, config.api_key_env, table="embedder", noun="embedding server")
        self._scale: CosineScale | None = None
        self._batch = _BATCH
        self.is_remote = self._server.runs_elsewhere(config.model)
        self.fingerprint = f"endpoint-{digest(self._url, config.model, config.revision, config.passage_prefix)}"

    def is_cached(self) -> bool:
        """There is nothing to fetch."""
        return True

    def prepare(self) -> None:
        """Check that the server answers, which also makes it load the model."""
        self.embed_query("ready")

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._embed(self._config.passage_prefix, texts, _BATCH_SECONDS)

    def embed_query(self, text: str) -> NDArray[np.float32]:
        return self._embed(self._config.query_prefix, [text], _QUERY_SECONDS).ravel()

    def cosine_scale(self) -> CosineScale:
        if self._scale is None:
            as_questions = partial(self._embed, self._config.query_prefix, seconds=_QUERY_SECONDS)
            self._scale = measure_scale(as_questions, self.embed_passages)
        return self._scale

    def _embed(self, prefix: str, texts: Sequence[str], seconds: float) -> NDArray[np.float32]:
        import numpy as np

        if not texts:
            return np.empty((0, 0), np.float32)
        windows = [_windows(text) for text in texts]
        inputs = [prefix + window for parts in windows for window in parts]
        rows = list(self._in_batches(inputs, seconds))
        if len({len(row) for row in rows}) > 1:
            raise self._server.failure("gave vectors of different sizes")
        pooled = np.add.reduceat(np.stack(rows), np.cumsum([0] + [len(parts) for parts in windows[:-1]]))
        return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True).clip(min=1e-12), np.float32)

    def _in_batches(self, inputs: list[str], seconds: float) -> Iterator[NDArray[np.float32]]:
        """A refused batch is halved. That size is kept if all then goes well, and so no one text was the cause."""
        done, size = 0, self._batch
        while batch := inputs[done : done + size]:
            try:
                yield from self._vectors(batch, seconds)
                done += len(batch)
            except RefusedRequestError:
                if not (size := len(batch) // 2):
                    raise
        self._batch = size

    def _vectors(self, inputs: list[str], seconds: float) -> NDArray[np.float32]:
        import numpy as np

        payload = {"model": self._config.model, "input": inputs, "encoding_format": "float"}
        with self._server.post(self._url, payload, seconds) as response:
            body = response.read()
        try:
            items = sorted(json.loads(body)["data"], key=lambda item: item.get("index", 0))
            vectors = np.array([item["embedding"] for item in items], np.float32)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise self._server.failure("did not answer with embeddings") from error
        if vectors.ndim != 2 or len(vectors) != len(inputs) or not vectors.size or not np.isfinite(vectors).all():
            raise self._server.failure("did not give one finite vector for each text")
        return vectors


def _windows(text: str) -> list[str]:
    """Parts of about equal length that together are the whole text, cut at a space where one is near."""
    data = text.encode(errors="replace")
    text, count = data.decode(), -(-len(data) // _WINDOW_BYTES)
    cuts = [len(text) * part // count for part in range(1, count)]
    cuts = [text.rfind(" ", cut - 40, cut) + 1 or cut for cut in cuts]
    return [text[start:end] or " " for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
