"""The small files that some logs have beside them."""

from __future__ import annotations

from pathlib import Path

from bethink.config import MEGABYTE
from bethink.harnesses.logs import fields
from bethink.harnesses.logs.streams import as_text

_LARGEST = 32 * MEGABYTE


def text_in(path: Path) -> str:
    """Empty if the file is missing. As in a collection, links are not followed."""
    try:
        if path.is_symlink() or not path.is_file() or path.stat().st_size > _LARGEST:
            return ""
        return as_text(path.read_bytes())
    except (OSError, ValueError):
        return ""


def object_in(path: Path) -> fields.Json:
    return fields.embedded_json(text_in(path))
