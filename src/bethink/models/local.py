"""The embedder and the reranker that run in this process."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from bethink.config import EmbedderConfig, RerankerConfig
from bethink.models.cosines import CosineScale, measure_scale
from bethink.models.languages import share_in_scripts
from bethink.models.runtime import Runtime, is_whole
from bethink.models.sources import Source, digest, source_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

T = TypeVar("T")


class _LocalModel:
    is_remote = False

    def __init__(self, source: Source, cache: Path, threads: int = 0) -> None:
        self._source = source
        self._folder = Path(cache) / source.identity()
        self._threads = threads or _usable_cores()
        self._loaded: Runtime | None = None
        self._lock = threading.Lock()

    def is_cached(self) -> bool:
        """Whether the model can be used without a network."""
        return self._source.is_folder or is_whole(self._folder)

    def prepare(self) -> None:
        """Fetch, build and load the model now, not at its first use."""
        self._runtime()

    def familiarity(self, text: str) -> float:
        """The share of the text that is in a writing system for which the model has words."""
        return share_in_scripts(text, self._runtime().manifest.scripts)

    def _runtime(self) -> Runtime:
        with self._lock:
            if self._loaded is None:
                if not is_whole(self._folder):
                    from bethink.models.build import build

                    build(self._source, self._folder)
                self._loaded = Runtime(self._folder, already_fused=not self._source.onnx_file)
            return self._loaded

    def _for_each(self, work: Callable[[str], T], texts: Sequence[str]) -> list[T]:
        """One text to a thread: no time goes on padding, and no result depends on the texts beside it."""
        if len(texts) < 2:
            return [work(text) for text in texts]
        from concurrent.futures import ThreadPoolExecutor

        self.prepare()  # Here, where Ctrl-C reaches a download, and a failure happens once.
        with ThreadPoolExecutor(self._threads, thread_name_prefix="bethink-model") as pool:
            return list(pool.map(work, texts))


class LocalEmbedder(_LocalModel):
    def __init__(self, config: EmbedderConfig, cache: Path) -> None:
        source = source_of("embedder", config)
        super().__init__(source, cache, config.threads)
        self._query_prefix = config.query_prefix or source.query_prefix
        self._passage_prefix = config.passage_prefix or source.passage_prefix
        self._scale: CosineScale | None = None
        self.fingerprint = self._folder.name + (f"-{digest(self._passage_prefix)[:8]}" if self._passage_prefix else "")

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._embed_all(self._passage_prefix, texts)

    def embed_query(self, text: str) -> NDArray[np.float32]:
        return self._embed(self._query_prefix, text)

    def cosine_scale(self) -> CosineScale:
        """Measured once, and kept beside the model."""
        if self._scale is None:
            path = self._folder / f"cosines-{digest(self._query_prefix, self._passage_prefix)}.json"
            try:
                self._scale = CosineScale(*json.loads(path.read_bytes()))
            except (OSError, ValueError, TypeError):
                self._scale = measure_scale(partial(self._embed_all, self._query_prefix), self.embed_passages)
                with suppress(OSError):  # A cache that is read-only costs only the measuring.
                    path.write_text(json.dumps(self._scale), encoding="utf-8")
        return self._scale

    def _embed_all(self, prefix: str, texts: Sequence[str]) -> NDArray[np.float32]:
        import numpy as np

        vectors = self._for_each(partial(self._embed, prefix), texts)
        return np.stack(vectors) if vectors else np.empty((0, 0), np.float32)

    def _embed(self, prefix: str, text: str) -> NDArray[np.float32]:
        import numpy as np

        runtime = self._runtime()
        pooled = []
        for window in runtime.tokens.windows(prefix, text, runtime.manifest.window):
            states = runtime.run(window)
            if states.ndim == 2:  # An ONNX export may do its own pooling.
                states = states[0] if runtime.manifest.first_token_pooling else states.mean(axis=0)
            pooled.append(states)
        vector = np.mean(pooled, axis=0)
        return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)


class LocalReranker(_LocalModel):
    def __init__(self, config: RerankerConfig, cache: Path) -> None:
        super().__init__(source_of("reranker", config), cache)

    def score(self, query: str, texts: Sequence[str]) -> NDArray[np.float32]:
        import numpy as np

        return np.array(self._for_each(lambda text: self._logit(query, text), texts), np.float32)

    def _logit(self, query: str, text: str) -> float:
        runtime = self._runtime()
        logits = runtime.run(*runtime.tokens.pair(query, text, runtime.manifest.window)).ravel()
        return float(logits[-1] - logits[0] if len(logits) > 1 else logits[0])


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
