"""The embedder and the reranker that run in this process."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from bethink.config import EmbedderConfig, RerankerConfig
from bethink.core.vocabulary import FUNCTION_WORDS
from bethink.models.cosines import SAMPLE_TEXTS, CosineScale, measure_scale
from bethink.models.gpu import Gpu
from bethink.models.languages import share_in_scripts
from bethink.models.protocols import Reading
from bethink.models.runtime import Runtime, is_whole
from bethink.models.sources import Source, digest, source_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from bethink.models.tokens import Input, Windows

    Outputs = list[NDArray[np.float32]]

T = TypeVar("T")

_FEWEST_FOR_A_GPU = 16  # texts. A question is answered before a GPU has started.
_TEXTS_AT_ONCE = 256  # whose tokens' states are held in memory


class _LocalModel:
    is_remote = False

    def __init__(self, source: Source, cache: Path, device: str, threads: int = 0) -> None:
        self._source = source
        self._folder = Path(cache) / source.identity()
        self._threads = threads or _usable_cores()
        self._gpu = None if device == "cpu" else Gpu(source, self._folder, partial(self._in_threads, self._run_one))
        self._loaded: Runtime | None = None
        self._lock = threading.Lock()

    @property
    def device(self) -> str:
        """Where batches run, with the reason if that is not the GPU on offer."""
        return self._gpu.verdict if self._gpu else "CPU"

    def is_cached(self) -> bool:
        """Whether the model can be used without a network."""
        return self._source.is_folder or is_whole(self._folder)

    def prepare(self) -> None:
        """Fetch, build and load the model now, not at its first use."""
        self._runtime()
        self._usable_gpu()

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

    def _usable_gpu(self) -> Gpu | None:
        def samples() -> list[Input]:
            texts = [" ".join(SAMPLE_TEXTS[:count]) for count in range(1, len(SAMPLE_TEXTS) + 1)] * 2
            return [self._windows("", text).inputs[0] for text in texts]

        return self._gpu if self._gpu and self._gpu.is_usable(samples) else None

    def _windows(self, prefix: str, text: str) -> Windows:
        runtime = self._runtime()
        return runtime.tokens.windows(prefix, text, runtime.manifest.window)

    def _run_one(self, given: Input) -> NDArray[np.float32]:
        return self._runtime().run([given])[0]

    def _for_each(
        self, cut: Callable[[str], Windows], finish: Callable[[Windows, Outputs], T], texts: Sequence[str]
    ) -> list[T]:
        """On the CPU, one text to a thread: no time goes on padding, and no result depends on the texts beside it."""

        def alone(text: str) -> T:
            windows = cut(text)
            return finish(windows, list(map(self._run_one, windows.inputs)))

        if len(texts) < _FEWEST_FOR_A_GPU or not (self._runtime() and (gpu := self._usable_gpu())):
            return self._in_threads(alone, texts)
        results = []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            cuts = list(map(cut, texts[start : start + _TEXTS_AT_ONCE]))
            outputs = iter(gpu.run([each for windows in cuts for each in windows.inputs]))
            results += [finish(windows, [next(outputs) for _ in windows.inputs]) for windows in cuts]
        return results

    def _in_threads(self, work: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
        if len(items) < 2:
            return list(map(work, items))
        from concurrent.futures import ThreadPoolExecutor

        self._runtime()  # Here, where Ctrl-C reaches a download, and a failure happens once.
        with ThreadPoolExecutor(self._threads, thread_name_prefix="bethink-model") as pool:
            return list(pool.map(work, items))


class LocalEmbedder(_LocalModel):
    def __init__(self, config: EmbedderConfig, cache: Path) -> None:
        source = source_of("embedder", config)
        super().__init__(source, cache, config.device, config.threads)
        self._query_prefix = config.query_prefix or source.query_prefix
        self._passage_prefix = config.passage_prefix or source.passage_prefix
        self._scale: CosineScale | None = None
        self.fingerprint = self._folder.name + (f"-{digest(self._passage_prefix)[:8]}" if self._passage_prefix else "")

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._embed(self._cut_passage, texts)

    def embed_query(self, text: str) -> NDArray[np.float32]:
        return self._for_each(self._cut_query, self._pooled, [text])[0]

    def read_passages(self, texts: Sequence[str]) -> list[Reading]:
        return self._for_each(self._cut_passage, partial(self._reading, self._centre), texts)

    def read_query(self, text: str) -> Reading:
        return self._for_each(self._cut_query, partial(self._reading, self._centre), [text])[0]

    def cosine_scale(self) -> CosineScale:
        if self._scale is None:
            measure = partial(measure_scale, partial(self._embed, self._cut_query), self.embed_passages)
            self._scale = CosineScale(*self._kept("cosines", measure))
        return self._scale

    def _cut_query(self, text: str) -> Windows:
        return self._windows(self._query_prefix or self._runtime().manifest.query_prefix, text)

    def _cut_passage(self, text: str) -> Windows:
        return self._windows(self._passage_prefix or self._runtime().manifest.passage_prefix, text)

    def _embed(self, cut: Callable[[str], Windows], texts: Sequence[str]) -> NDArray[np.float32]:
        import numpy as np

        return np.stack(self._for_each(cut, self._pooled, texts)) if texts else np.empty((0, 0), np.float32)

    def _pooled(self, windows: Windows, outputs: Outputs) -> NDArray[np.float32]:
        import numpy as np

        if outputs[0].ndim == 2:  # An ONNX export may do its own pooling.
            manifest = self._runtime().manifest
            start = 0 if manifest.pools_prefix or windows.first < 2 else windows.first
            outputs = [each[0] if manifest.first_token_pooling else each[start:].mean(axis=0) for each in outputs]
        vector = np.mean(outputs, axis=0)
        return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)

    def _reading(self, centre: NDArray[np.float32] | float, windows: Windows, outputs: Outputs) -> Reading:
        import numpy as np

        vector = self._pooled(windows, outputs)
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
            readings = self._for_each(self._cut_passage, partial(self._reading, 0), SAMPLE_TEXTS)
            states = [each.states for each in readings]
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
        super().__init__(source_of("reranker", config), cache, config.device)

    def score(self, query: str, texts: Sequence[str]) -> NDArray[np.float32]:
        import numpy as np

        return np.array(self._for_each(partial(self._cut, query), _logit, texts), np.float32)

    def _cut(self, query: str, text: str) -> Windows:
        runtime = self._runtime()
        return runtime.tokens.pair(query, text, runtime.manifest.window)


def _logit(_: Windows, outputs: Outputs) -> float:
    logits = outputs[0].ravel()
    return float(logits[-1] - logits[0] if len(logits) > 1 else logits[0])


def _unit_rows(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    import numpy as np

    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12), np.float32)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
