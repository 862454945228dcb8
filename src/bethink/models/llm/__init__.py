"""The language models behind `ask`. Nothing is imported, fetched or loaded until one is first used."""

from __future__ import annotations

from pathlib import Path

from bethink.config import AnswerConfig
from bethink.models.llm.protocol import LLM, Message

__all__ = ["LLM", "Message", "load_llm"]


def load_llm(config: AnswerConfig, cache: Path) -> LLM | None:
    """The model that the settings name, or None for answers by quotation."""
    if config.endpoint:
        from bethink.models.llm.endpoint import EndpointLLM

        return EndpointLLM(config)
    if config.model not in ("", "none"):
        from bethink.models.llm.local import LocalLLM

        return LocalLLM(config, cache)
    return None
