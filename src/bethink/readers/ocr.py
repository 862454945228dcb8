"""Recognises the text in a picture, with the models that come inside RapidOCR's package."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from bethink.core.errors import UnreadableFileError

HOW_TO_INSTALL = 'OCR needs the extra ocr: run `pip install ".[ocr]"` in the clone, and sync'
LONGEST_SIDE = 2000  # pixels; the engine scales anything larger down to this

# Called after each picture. The time limit for a document is one for each page that has to be recognised.
page_listeners: list[Callable[[], None]] = []


def is_installed() -> bool:
    return importlib.util.find_spec("rapidocr") is not None


def recognise(picture: Any) -> list[tuple[str, list[list[float]]]]:
    """The phrases in a Pillow image from the top down, each with its corners, clockwise from the upper left."""
    found = _engine()(picture.convert("RGB"))
    for listener in page_listeners:
        listener()
    if not getattr(found, "txts", None):
        return []
    return [(text.strip(), box.tolist()) for text, box in zip(found.txts, found.boxes, strict=True) if text.strip()]


@cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # before ONNX Runtime is loaded
    try:
        import onnxruntime
        import rapidocr
    except ImportError as error:
        raise UnreadableFileError(f"OCR cannot be loaded ({error}): {HOW_TO_INSTALL}") from error
    onnxruntime.disable_telemetry_events()
    settings = {"Global.log_level": "critical"}
    for step in ("Det", "Cls", "Rec"):  # Given no path, it would download a model that is missing.
        models = sorted(Path(rapidocr.__file__).with_name("models").glob(f"*_{step.lower()}_*.onnx"))
        if not models:
            raise UnreadableFileError("RapidOCR's package lacks a model: install it again")
        settings[f"{step}.model_path"] = str(models[-1])
    return rapidocr.RapidOCR(params=settings)
