"""Embedders and rerankers. Nothing heavy is imported, fetched or loaded until a model is first used."""

from __future__ import annotations

from pathlib import Path

from bethink.config import EmbedderConfig, RerankerConfig
from bethink.models.endpoint import EndpointEmbedder
from bethink.models.local import LocalEmbedder, LocalReranker
from bethink.models.protocols import Embedder, Reranker, is_remote

__all__ = ["Embedder", "Reranker", "is_remote", "load_embedder", "load_reranker"]


def load_embedder(config: EmbedderConfig, cache: Path) -> LocalEmbedder | EndpointEmbedder | None:
    """The embedder that the settings name, or None for keyword search alone."""
    if config.model == "none":
        return None
    return EndpointEmbedder(config) if config.endpoint else LocalEmbedder(config, cache)


def load_reranker(config: RerankerConfig, cache: Path) -> LocalReranker:
    """The cross-encoder that the settings name."""
    return LocalReranker(config, cache)
