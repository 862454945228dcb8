"""For the formats that are JSON, in which any value may be of the wrong type."""

from __future__ import annotations

import json
from typing import Any

from bethink.core.errors import UnreadableFileError
from bethink.readers.decoding import decode


def load_object(data: bytes, what: str) -> dict[str, Any]:
    try:
        try:
            loaded = json.loads(data, strict=False)
        except UnicodeDecodeError:
            loaded = json.loads(decode(data).text, strict=False)
    except (ValueError, RecursionError) as error:
        raise UnreadableFileError(f"it is truncated, damaged or no {what}: open it and save it again") from error
    if not isinstance(loaded, dict):
        raise UnreadableFileError(f"it is JSON, but no {what}")
    return loaded


def objects(value: object) -> list[dict[str, Any]]:
    """The objects in a list."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def string(holder: dict[str, Any], *keys: str) -> str:
    """The first of these that holds a text."""
    return next((value for key in keys if isinstance(value := holder.get(key), str) and value.strip()), "")
