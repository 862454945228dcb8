"""Finds the GGUF file that the settings name, and fetches it if it is on the hub."""

from __future__ import annotations

import os
from pathlib import Path

from bethink.config import AnswerConfig
from bethink.core.errors import ModelError
from bethink.models import hub
from bethink.models.sources import digest

# Apache 2.0. It answers at once, where a reasoning model would spend its 512 tokens on thought.
_DEFAULT_REPOSITORY = "unsloth/Qwen3-4B-Instruct-2507-GGUF"
_DEFAULT_REVISION = "a06e946bb6b655725eafa393f4a9745d460374c9"
_DEFAULT_FILE = "Qwen3-4B-Instruct-2507-Q4_K_M.gguf"


def gguf_path(config: AnswerConfig, cache: Path) -> Path:
    # Only a path that is written as one is a file, so that the current directory cannot stand in for a hub name.
    if config.model.startswith((".", "~")) or os.path.isabs(config.model):
        path = Path(os.path.expanduser(config.model), config.gguf_file)
        if not os.path.isfile(path):
            raise ModelError(f"there is no file {path}: set answer.model to a GGUF file")
        return path
    if config.model == "default":
        name, revision = config.gguf_file or _DEFAULT_FILE, config.revision or _DEFAULT_REVISION
        return _fetched(_DEFAULT_REPOSITORY, revision, name, cache)
    if not (hub.is_name(config.model) and config.gguf_file):
        raise ModelError(
            f'answer.model is {config.model!r}: use "default", the full path of a GGUF file, '
            "a hub name together with answer.gguf_file, or a server's model together with answer.endpoint"
        )
    return _fetched(config.model, config.revision or "main", config.gguf_file, cache)


def _fetched(repository: str, revision: str, name: str, cache: Path) -> Path:
    """The hub's client gives a file its name only once it is whole."""
    folder = Path(cache, f"gguf-{digest(repository, revision)}")
    if not os.path.isfile(folder / name) and not hub.fetch_file(repository, revision, name, folder, "answer"):
        raise ModelError(
            f"the hub has no {name} for {repository} at {revision}: check answer.model, revision and gguf_file, "
            "and set HF_TOKEN if the model is private"
        )
    return folder / name
