"""Runs batches on a GPU, if ONNX Runtime offers one that gives the CPU's results and gives them sooner."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from bethink.core.errors import ModelError
from bethink.models.runtime import Runtime, is_whole, onnx_runtime
from bethink.models.sources import Source

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from bethink.models.tokens import Input

    Outputs = list[NDArray[np.float32]]

log = logging.getLogger(__name__)

PROVIDERS = {"CUDAExecutionProvider": "CUDA", "DmlExecutionProvider": "DirectML", "CoreMLExecutionProvider": "Core ML"}
_BATCH_TOKENS = 16_384  # with padding
_MOST_DIFFERENCE = 0.3  # from the CPU's outputs, as a share of their size. Its 7-bit weights account for about 0.1.
_LEAST_GAIN = 1.0
_VERDICT = "device.txt"


class Gpu:
    """One model's. `folder` is its build for the CPU, and `on_cpu` runs that."""

    def __init__(self, source: Source, folder: Path, on_cpu: Callable[[Sequence[Input]], Outputs]) -> None:
        self._source, self._folder, self._on_cpu = source, folder, on_cpu
        self._name = ""
        self._runtime: Runtime | None = None
        self._was_tried = False
        self._lock = threading.Lock()  # DirectML runs one batch at a time.

    @property
    def verdict(self) -> str:
        """Where the last process that had a batch to run ran it. Reading this loads nothing."""
        with suppress(OSError, ValueError):
            return (self._folder / _VERDICT).read_text(encoding="utf-8")
        return "CPU"

    def is_usable(self, samples: Callable[[], list[Input]]) -> bool:
        with self._lock:
            if not self._was_tried:
                self._try(samples)
                self._was_tried = True
            return self._runtime is not None

    def run(self, inputs: Sequence[Input]) -> Outputs:
        with self._lock:
            try:
                if self._runtime:
                    return _in_batches(self._runtime, inputs)
            except ModelError as error:  # as when another program has taken its memory
                self._give_up(error)
        return self._on_cpu(inputs)

    def _try(self, samples: Callable[[], list[Input]]) -> None:
        provider = next((each for each in PROVIDERS if each in onnx_runtime().get_available_providers()), None)
        if provider is None:
            self._record("CPU")
            return
        self._name = PROVIDERS[provider]
        try:
            runtime = Runtime(self._float_model(), already_fused=False, provider=provider)
            self._compare(runtime, samples())
        except ModelError as error:
            self._give_up(error)
        else:
            self._runtime = runtime
            self._record(self._name)

    def _float_model(self) -> Path:
        if self._source.onnx_file:
            return self._folder
        if not is_whole(folder := self._folder.with_name(f"{self._folder.name}-float")):
            from bethink.models.build import build

            build(self._source, folder, quantized=False)
        return folder

    def _compare(self, runtime: Runtime, inputs: list[Input]) -> None:
        """Core ML, above all, may hand most of a graph back to the CPU, and be slower for it."""
        import numpy as np

        _in_batches(runtime, inputs[::2])  # The first run sets the device up.
        started = time.perf_counter()
        outputs = _in_batches(runtime, inputs)
        between = time.perf_counter()
        wanted = self._on_cpu(inputs)
        if time.perf_counter() - between < _LEAST_GAIN * (between - started):
            raise ModelError("it is slower")
        got, due = (np.concatenate([each.ravel() for each in both]) for both in (outputs, wanted))
        if not np.linalg.norm(got - due) <= _MOST_DIFFERENCE * np.linalg.norm(due):
            raise ModelError("its results differ from the CPU's")

    def _give_up(self, error: ModelError) -> None:
        self._runtime = None
        cause = " ".join(str(error.__cause__ or error).split())[:200]
        log.warning("the %s runs on the CPU, and not with %s: %s", self._source.task, self._name, cause)
        self._record(f"CPU, and not {self._name}: {cause}")

    def _record(self, verdict: str) -> None:
        with suppress(OSError):  # The cache may be read-only.
            if verdict != self.verdict:
                (self._folder / _VERDICT).write_text(verdict, encoding="utf-8")


def _in_batches(runtime: Runtime, inputs: Sequence[Input]) -> Outputs:
    """Inputs of like length go together, so that little is padding."""
    waiting = sorted(range(len(inputs)), key=lambda place: -len(inputs[place].ids))
    outputs: dict[int, NDArray[np.float32]] = {}
    while waiting:
        size = max(1, _BATCH_TOKENS // len(inputs[waiting[0]].ids))
        batch, waiting = waiting[:size], waiting[size:]
        outputs.update(zip(batch, runtime.run([inputs[place] for place in batch]), strict=True))
    return [outputs[place] for place in range(len(inputs))]
