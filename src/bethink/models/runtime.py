"""Loads a built model's folder and runs it."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from bethink.core.errors import ModelError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from bethink.models.tokens import Input

MANIFEST = "manifest.json"
POOLED_OUTPUT = "sentence_embedding"
CPU = "CPUExecutionProvider"
_INPUTS = ("input_ids", "token_type_ids", "attention_mask")


class Manifest(NamedTuple):
    graph: str  # the ONNX file
    window: int  # the most tokens in one input
    first_token_pooling: bool  # otherwise the mean of all tokens
    scripts: list[str]  # the writing systems that the model knows
    sizes: dict[str, int]  # of the other files in the folder
    pools_prefix: bool = True  # whether the mean takes in the prefix's tokens
    query_prefix: str = ""
    passage_prefix: str = ""

    def to_json(self) -> str:
        """Without defaults, so that an older release can share the cache."""
        return json.dumps(
            {key: value for key, value in self._asdict().items() if value != self._field_defaults.get(key)}
        )


def _manifest(folder: Path) -> Manifest:
    return Manifest(**json.loads((folder / MANIFEST).read_bytes()))


def is_whole(folder: Path) -> bool:
    """False also when a cache cleaner or a full disk has damaged the folder, which is then built again."""
    try:
        return all((folder / name).stat().st_size == size for name, size in _manifest(folder).sizes.items())
    except (OSError, ValueError, TypeError):
        return False


def onnx_runtime() -> Any:
    # Official builds report to their maker, and keep a device id in the home folder, unless this is set first.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def open_session(graph: Path, *, threads: int = 1, optimize: bool = True, provider: str = CPU) -> Any:
    onnxruntime = onnx_runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # Every text has another length.
    options.log_severity_level = 4  # Failures arrive as exceptions.
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(graph, options, providers=[provider], enable_fallback=False)
    if provider not in session.get_providers():
        raise ModelError("it did not start, as when its driver or libraries are missing")
    return session


class Runtime:
    """A loaded model. On the CPU, any number of threads may run it at once."""

    def __init__(self, folder: Path, *, already_fused: bool, provider: str = CPU) -> None:
        from bethink.models.tokens import Tokens

        self._folder = folder
        self.manifest = _manifest(folder)
        self.tokens = Tokens(folder)
        try:
            self._session = open_session(folder / self.manifest.graph, optimize=not already_fused, provider=provider)
        except Exception as error:  # ONNX Runtime's errors have no base class of their own.
            raise self._failure("load", error) from error
        known = (each for each in self._session.get_inputs() if each.name in _INPUTS)
        self._input_types = {each.name: "int32" if "int32" in each.type else "int64" for each in known}
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = POOLED_OUTPUT if POOLED_OUTPUT in outputs else outputs[0]

    def run(self, batch: Sequence[Input]) -> list[NDArray[np.float32]]:
        """Each input's states, or its one row. Shorter inputs are padded, which needs a graph that takes a mask."""
        import numpy as np

        longest = max(len(each.ids) for each in batch)
        feed = {name: np.zeros((len(batch), longest), dtype) for name, dtype in self._input_types.items()}
        for row, (ids, types) in enumerate(batch):
            for name, values in zip(_INPUTS, (ids, types or 0, 1), strict=True):
                if name in feed:
                    feed[name][row, : len(ids)] = values
        try:
            outputs = np.asarray(self._session.run([self._output], feed)[0], np.float32)
        except Exception as error:
            raise self._failure("run", error) from error
        return [out[: len(each.ids)] if out.ndim == 2 else out for each, out in zip(batch, outputs, strict=True)]

    def _failure(self, action: str, error: Exception) -> ModelError:
        cause = " ".join(str(error).split())[:200]
        return ModelError(f"cannot {action} the model in {self._folder} ({cause}): delete that folder to build it anew")
