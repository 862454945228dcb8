"""Turns a model's published files into the folder that `runtime` loads, once for all processes."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any

from filelock import FileLock

from bethink.core import disk
from bethink.core.errors import ModelError
from bethink.models import hub
from bethink.models.languages import known_scripts
from bethink.models.runtime import MANIFEST, POOLED_OUTPUT, Manifest, is_whole
from bethink.models.sentence_settings import pooling, prefixes, settings_in
from bethink.models.sources import SENTENCE_SETTINGS, WEIGHTS, Source
from bethink.models.tokens import save_tokenizer

_LONGEST_WINDOW = 512  # Attention costs the square of the length, and passages are shorter than this.


def build(source: Source, target: Path, *, quantized: bool = True) -> None:
    """Make `target`, which appears whole or not at all."""
    work = target.with_name(f".{target.name}.work")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_name(f".{target.name}.lock")):
            if is_whole(target):
                return
            published, built = _published_files(source, work / "download"), work / "built"
            shutil.rmtree(built, ignore_errors=True)
            built.mkdir(parents=True)
            try:
                _convert(source, published, built, quantized)
                shutil.rmtree(target, ignore_errors=True)
                disk.rename(built, target)
            finally:
                shutil.rmtree(work, ignore_errors=True)
    except OSError as error:
        raise ModelError(
            f"cannot build {source.name} in {target.parent} ({error}): make room, or choose another --model-cache"
        ) from error


def _published_files(source: Source, download: Path) -> Path:
    if not source.is_folder:
        hub.download(source, download)
        return download
    for name in source.required_files:
        if not Path(source.name, name).is_file():
            needed = ", ".join(source.required_files)
            raise ModelError(f"there is no {name} in {source.name}: {source.task}.model must be a folder with {needed}")
    return Path(source.name)


def _convert(source: Source, published: Path, built: Path, quantized: bool) -> None:
    from safetensors import SafetensorError

    try:
        config = settings_in(published / "config.json")
        window = settings_in(published / SENTENCE_SETTINGS).get("max_seq_length") or config["max_position_embeddings"]
        graph = (
            _copy_graph(source, published, built)
            if source.onnx_file
            else _build_graph(source, published, built, quantized)
        )
        embedding: dict[str, Any] = {"first_token_pooling": False}
        if source.task == "embedder":
            embedding |= prefixes(published) | ({} if _pools_itself(built / graph) else pooling(published))
        manifest = Manifest(
            graph=graph,
            window=min(int(window), _LONGEST_WINDOW),
            scripts=known_scripts(save_tokenizer(published / "tokenizer.json", built)),
            sizes={path.name: path.stat().st_size for path in built.iterdir()},
            **embedding,
        )
    except (KeyError, ValueError, TypeError, SafetensorError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).splitlines()[0]
        raise ModelError(f"{source.name} is no usable {source.task} ({cause}): check {source.task}.model") from error
    (built / MANIFEST).write_text(manifest.to_json(), encoding="utf-8")
    for path in built.iterdir():
        with path.open("r+b") as file:
            disk.flush(file.fileno())


def _pools_itself(graph: Path) -> bool:
    import onnx

    try:
        return any(each.name == POOLED_OUTPUT for each in onnx.load(graph, load_external_data=False).graph.output)
    except Exception as error:  # It passes on those of its parser.
        raise ValueError(f"{graph.name} is no ONNX file") from error


def _copy_graph(source: Source, published: Path, built: Path) -> str:
    for name in (source.onnx_file, *source.optional_files):
        if name.startswith(source.onnx_file) and (published / name).exists():
            shutil.copyfile(published / name, built / Path(name).name)
    return Path(source.onnx_file).name


def _build_graph(source: Source, published: Path, built: Path, quantized: bool) -> str:
    from safetensors.numpy import load_file

    from bethink.models.graph import BertGraph

    config = settings_in(published / "config.json")
    design = (config.get("model_type"), config.get("hidden_act"), config.get("position_embedding_type", "absolute"))
    if design != ("bert", "gelu", "absolute"):
        raise ModelError(
            f"{source.name} ({config.get('model_type')}) is not a plain BERT, the one design that is built from "
            f"safetensors: set {source.task}.onnx_file to an ONNX export within it"
        )
    graph = BertGraph(load_file(published / WEIGHTS), config, quantized=quantized)
    graph.save(built / "model.onnx", classifier=source.task == "reranker")
    return "model.onnx"
