"""The embedder and the reranker that run in this process."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from bethink.config import EmbedderConfig, RerankerConfig
from bethink.core.vocabulary import FUNCTION_WORDS
from bethink.models.cosines import SAMPLE_TEXTS, CosineScale, measure_scale
from bethink.models.languages import share_in_scripts
from bethink.models.protocols import Reading
from bethink.models.runtime import Runtime, is_whole
from bethink.models.sources import Source, digest, source_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from bethink.models.tokens import Windows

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

    def read_passages(self, texts: Sequence[str]) -> list[Reading]:
        return self._for_each(partial(self._read, self._passage_prefix, self._centre), texts)

    def read_query(self, text: str) -> Reading:
        return self._read(self._query_prefix, self._centre, text)

    def cosine_scale(self) -> CosineScale:
        if self._scale is None:
            measure = partial(measure_scale, partial(self._embed_all, self._query_prefix), self.embed_passages)
            self._scale = CosineScale(*self._kept("cosines", measure))
        return self._scale

    def _embed_all(self, prefix: str, texts: Sequence[str]) -> NDArray[np.float32]:
        import numpy as np

        vectors = self._for_each(partial(self._embed, prefix), texts)
        return np.stack(vectors) if vectors else np.empty((0, 0), np.float32)

    def _embed(self, prefix: str, text: str) -> NDArray[np.float32]:
        return self._pooled(self._run(prefix, text)[1])

    def _run(self, prefix: str, text: str) -> tuple[Windows, list[NDArray[np.float32]]]:
        runtime = self._runtime()
        windows = runtime.tokens.windows(prefix, text, runtime.manifest.window)
        return windows, [runtime.run(each) for each in windows.inputs]

    def _pooled(self, outputs: list[NDArray[np.float32]]) -> NDArray[np.float32]:
        import numpy as np

        if outputs[0].ndim == 2:  # An ONNX export may do its own pooling.
            first_token = self._runtime().manifest.first_token_pooling
            outputs = [states[0] if first_token else states.mean(axis=0) for states in outputs]
        vector = np.mean(outputs, axis=0)
        return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)

    def _read(self, prefix: str, centre: NDArray[np.float32] | float, text: str) -> Reading:
        import numpy as np

        windows, outputs = self._run(prefix, text)
        vector = self._pooled(outputs)
        words = windows.words() if outputs[0].ndim == 2 else {}
        words = {word: places for word, places in words.items() if word not in FUNCTION_WORDS}
        if not words:
            return Reading(vector, (), np.empty((0, len(vector)), np.float32))
        tokens = np.concatenate([states[windows.first : -1] for states in outputs])
        starts = np.cumsum([0, *map(len, words.values())])[:-1]
        states = _unit_rows(np.add.reduceat(tokens[[place for each in words.values() for place in each]], starts))
        return Reading(vector, tuple(words), _unit_rows(states - centre))

    @cached_property
    def _centre(self) -> NDArray[np.float32]:
        """What all words' states share. In some models that is most of each, and would decide every sign."""
        import numpy as np

        def measure() -> list[float]:
            states = [self._read(self._passage_prefix, 0, text).states for text in SAMPLE_TEXTS]
            return list(np.concatenate(states).mean(axis=0).tolist()) if len(states[0]) else [0.0]

        return np.array(self._kept("centre", measure), np.float32)

    def _kept(self, name: str, measure: Callable[[], Sequence[float]]) -> list[float]:
        """Measured once, and kept beside the model."""
        path = self._folder / f"{name}-{digest(self._query_prefix, self._passage_prefix)}.json"
        with suppress(OSError, ValueError, TypeError):
            return [float(each) for each in json.loads(path.read_bytes())]
        values = list(measure())
        with suppress(OSError):  # A cache that is read-only costs only the measuring.
            path.write_text(json.dumps(values), encoding="utf-8")
        return values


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


def _unit_rows(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    import numpy as np

    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12), np.float32)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
