"""Whether the configured models could be used. None is fetched, loaded or contacted."""

from __future__ import annotations

import os
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from bethink.api.types.upkeep import Finding
from bethink.config import AnswerConfig, Config, EmbedderConfig, RerankerConfig
from bethink.core.errors import BethinkError
from bethink.models import load_embedder, load_reranker
from bethink.models.llm import load_llm
from bethink.models.llm.files import gguf_path
from bethink.models.sources import Task, source_of


def check(config: Config, cache: Path) -> Iterator[Finding]:
    try:
        embedder = load_embedder(config.embedder, cache)
        if embedder is None:
            yield Finding("embedder", "ok", "none, so recall is by keyword alone")
        elif config.embedder.endpoint:
            yield _endpoint("embedder", config.embedder)
        else:
            yield _local("embedder", config.embedder, is_cached=embedder.is_cached())
    except BethinkError as error:
        yield Finding.of_error("embedder", error, "mend [embedder] in the config")
    yield _local("reranker", config.reranker, is_cached=load_reranker(config.reranker, cache).is_cached())
    try:
        if load_llm(config.answer, cache):
            yield _endpoint("answer", config.answer) if config.answer.endpoint else _gguf(config.answer, cache)
    except BethinkError as error:
        yield Finding.of_error("answer", error, "mend [answer] in the config")


def _local(task: Task, config: EmbedderConfig | RerankerConfig, *, is_cached: bool) -> Finding:
    source = source_of(task, config)
    if source.is_folder and (
        lacking := [each for each in source.required_files if not Path(source.name, each).exists()]
    ):
        return Finding(
            task, "fault", f"{source.name} lacks {lacking[0]}", f"put the model there, or change {task}.model"
        )
    if is_cached:
        return Finding(task, "ok", f"{config.model} is at hand")
    return Finding(
        task, "remark", f"{config.model} is not fetched yet", "`bethink init` fetches it, as does its first use"
    )


def _endpoint(table: str, config: EmbedderConfig | AnswerConfig) -> Finding:
    if config.api_key_env and not os.environ.get(config.api_key_env):
        return Finding(table, "fault", f"the variable {config.api_key_env} is not set", "set it to the endpoint's key")
    return Finding(
        table, "remark", f"{config.model} runs on a server, which was not contacted", "`bethink init` tries it"
    )


def _gguf(config: AnswerConfig, cache: Path) -> Finding:
    if not find_spec("llama_cpp"):
        return Finding("answer", "fault", "a local model needs the extra llm", 'pip install ".[llm]"')
    if config.model.startswith((".", "~")) or os.path.isabs(config.model):
        return Finding("answer", "ok", f"{gguf_path(config, cache)} is at hand")
    return Finding("answer", "remark", f"{config.model} is fetched when first used", "`bethink init` fetches it")
