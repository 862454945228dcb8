"""What a model's sentence-transformers files say about making one vector of a text. The unknown is refused."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from bethink.models.sources import MODULES, POOLING_SETTINGS, PROMPTS

_OLD_MODES = {"cls_token": "cls", "mean_tokens": "mean"}
_KNOWN_MODULES = ("Transformer", "Pooling", "Normalize")


def settings_in(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def pooling(folder: Path) -> dict[str, Any]:
    """Fields of a manifest, for a graph that gives each token's state."""
    for module in json.loads((folder / MODULES).read_bytes()) if (folder / MODULES).exists() else ():
        kind = module["type"].rpartition(".")[2]
        if kind not in _KNOWN_MODULES or (kind == "Pooling" and f"{module['path']}/config.json" != POOLING_SETTINGS):
            raise ValueError(f"its {kind} layer runs only within an ONNX export that gives sentence_embedding")
    settings = settings_in(folder / POOLING_SETTINGS)
    switched_on = (key.removeprefix("pooling_mode_") for key, on in settings.items() if "_mode_" in key and on)
    named = settings.get("pooling_mode") or [_OLD_MODES.get(mode, mode) for mode in switched_on] or "mean"
    mode = named if isinstance(named, str) else " and ".join(named)
    if mode not in ("mean", "cls"):
        raise ValueError(f"it pools by {mode}, and only mean and cls are implemented")
    return {"first_token_pooling": mode == "cls", "pools_prefix": bool(settings.get("include_prompt", True))}


def prefixes(folder: Path) -> dict[str, Any]:
    """Fields of a manifest."""
    settings = settings_in(folder / PROMPTS)
    prompts = dict(settings.get("prompts") or {})

    def first_of(*names: str) -> str:
        return next(filter(None, map(prompts.get, (*names, settings.get("default_prompt_name")))), "")

    return {"query_prefix": first_of("query"), "passage_prefix": first_of("document", "passage", "corpus")}
