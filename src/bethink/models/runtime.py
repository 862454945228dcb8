"""Loads a built model's folder and runs it on one unpadded text at a time."""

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

MANIFEST = "manifest.json"


class Manifest(NamedTuple):
    graph: str  # the ONNX file
    window: int  # the most tokens in one input
    first_token_pooling: bool  # otherwise the mean of all tokens
    scripts: list[str]  # the writing systems that the model knows
    sizes: dict[str, int]  # of the other files in the folder


def _manifest(folder: Path) -> Manifest:
    return Manifest(**json.loads((folder / MANIFEST).read_bytes()))


def is_whole(folder: Path) -> bool:
    """False also when a cache cleaner or a full disk has damaged the folder, which is then built again."""
    try:
        return all((folder / name).stat().st_size == size for name, size in _manifest(folder).sizes.items())
    except (OSError, ValueError, TypeError):
        return False


def open_session(graph: Path, *, threads: int = 1, optimize: bool = True) -> Any:
    # Official builds report to their maker, and keep a device id in the home folder, unless this is set first.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # Every text has another length.
    options.log_severity_level = 4  # Failures arrive as exceptions.
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class Runtime:
    """A loaded model. Any number of threads may run it at once."""

    def __init__(self, folder: Path, *, already_fused: bool) -> None:
        from bethink.models.tokens import Tokens

        self._folder = folder
        self.manifest = _manifest(folder)
        self.tokens = Tokens(folder)
        try:
            self._session = open_session(folder / self.manifest.graph, optimize=not already_fused)
        except Exception as error:  # ONNX Runtime's errors have no base class of their own.
            raise self._failure("load", error) from error
        self._input_types = {i.name: "int32" if "int32" in i.type else "int64" for i in self._session.get_inputs()}
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def run(self, ids: Sequence[int], types: Sequence[int] | None = None) -> NDArray[np.float32]:
        import numpy as np

        known = {"input_ids": ids, "token_type_ids": types or [0] * len(ids), "attention_mask": [1] * len(ids)}
        feed = {name: np.array([known[name]], dtype) for name, dtype in self._input_types.items() if name in known}
        try:
            return np.asarray(self._session.run([self._output], feed)[0][0], np.float32)
        except Exception as error:
            raise self._failure("run", error) from error

    def _failure(self, action: str, error: Exception) -> ModelError:
        cause = " ".join(str(error).split())[:200]
        return ModelError(f"cannot {action} the model in {self._folder} ({cause}): delete that folder to build it anew")
