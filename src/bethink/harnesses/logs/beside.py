"""The small JSON files that some logs have beside them."""

from __future__ import annotations

from pathlib import Path

from bethink.config import MEGABYTE
from bethink.harnesses.logs import fields
from bethink.harnesses.logs.streams import as_text

_LARGEST = 32 * MEGABYTE


def object_in(path: Path) -> fields.Json:
    """Empty if the file is missing or damaged. As in a collection, links are not followed."""
    try:
        if path.is_symlink() or not path.is_file() or path.stat().st_size > _LARGEST:
            return {}
        return fields.embedded_json(as_text(path.read_bytes()))
    except (OSError, ValueError):
        return {}
