"""Some harnesses tell an MCP server nothing about a call. It is then known by what their pre-tool hook said it asks."""

from __future__ import annotations

import re
from collections.abc import Mapping

from bethink.core.records import passage_id
from bethink.harnesses.hook import WRITTEN_TEXT

_OWN_NAME = re.compile(r"memory(?:_[a-z]+)?$")


def mark_of(tool: str, arguments: Mapping[str, object]) -> str:
    """Only texts count, since a harness may convert other values, or add some, between the hook and the call."""
    name = _OWN_NAME.search(tool)
    texts = sorted((key, value) for key, value in arguments.items() if key not in WRITTEN_TEXT and _is_words(value))
    return f"asks {passage_id(name and name[0], ascii(texts))}"


def _is_words(value: object) -> bool:
    return isinstance(value, str) and value not in ("true", "false") and any(map(str.isalpha, value))
