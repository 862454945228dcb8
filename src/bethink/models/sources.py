"""Where a model comes from: a preset, a hub repository or a folder."""

from __future__ import annotations

import hashlib
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from bethink.config import EmbedderConfig, RerankerConfig

Task = Literal["embedder", "reranker"]

# Raise them when the same weights would give other vectors, or a built model's folder changes shape.
BUILD_VERSION = 1
OTHER_EMBEDDERS_BUILD_VERSION = 2

WEIGHTS = "model.safetensors"
REQUIRED_FILES = ("config.json", "tokenizer.json")
SENTENCE_SETTINGS = "sentence_bert_config.json"
POOLING_SETTINGS = "1_Pooling/config.json"
MODULES = "modules.json"
PROMPTS = "config_sentence_transformers.json"


@dataclass(frozen=True)
class Source:
    task: Task
    name: str  # a hub repository, or a folder's absolute path
    revision: str = ""
    onnx_file: str = ""
    is_folder: bool = False
    query_prefix: str = ""
    passage_prefix: str = ""

    @property
    def required_files(self) -> tuple[str, ...]:
        return (*REQUIRED_FILES, self.onnx_file or WEIGHTS)

    @property
    def optional_files(self) -> tuple[str, ...]:
        outside_weights = (f"{self.onnx_file}_data", f"{self.onnx_file}.data") if self.onnx_file else ()
        return (SENTENCE_SETTINGS, POOLING_SETTINGS, MODULES, PROMPTS, *outside_weights)

    def identity(self) -> str:
        """Names the built model, and is safe as a folder's name."""
        version = self._folder_state() if self.is_folder else self.revision
        label = re.sub(r"[^\w.-]", "-", Path(self.name).name, flags=re.ASCII)[:60]
        is_preset = any((self.name, version) == (each.name, each.revision) for each in _PRESETS.values())
        build = BUILD_VERSION if is_preset or self.task == "reranker" else OTHER_EMBEDDERS_BUILD_VERSION
        return f"{label}-{digest(build, self.task, self.name, version, self.onnx_file)}"

    def _folder_state(self) -> list[tuple[str, int, int]]:
        state = []
        for name in (*self.required_files, *self.optional_files):
            try:
                status = Path(self.name, name).stat()
            except OSError:
                continue  # If the file is needed, building says so.
            state.append((name, status.st_size, status.st_mtime_ns))
        return state


_PRESETS = {
    "minilm": Source("embedder", "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"),
    "e5": Source(
        "embedder",
        "intfloat/e5-small-v2",
        "ffb93f3bd4047442299a41ebb6fa998a38507c52",
        query_prefix="query: ",
        passage_prefix="passage: ",
    ),
    "multilingual": Source(
        "embedder",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ),
    "ms-marco-minilm": Source(
        "reranker", "cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a"
    ),
}


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def presets(task: Task) -> dict[str, Source]:
    return {alias: source for alias, source in _PRESETS.items() if source.task == task}


def source_of(task: Task, config: EmbedderConfig | RerankerConfig) -> Source:
    for alias, preset in presets(task).items():
        if config.model in (alias, preset.name):
            return replace(preset, revision=config.revision or preset.revision, onnx_file=config.onnx_file)
    # Only a path that is written as one is a folder, so that the current directory cannot stand in for a hub name.
    if config.model.startswith((".", "~")) or os.path.isabs(config.model):
        folder = os.path.abspath(os.path.expanduser(config.model))
        return Source(task, folder, onnx_file=config.onnx_file, is_folder=True)
    return Source(task, config.model, config.revision or "main", config.onnx_file)
