"""The metadata of an added text: flat, with values that JSON can hold."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

from bethink.core.errors import InvalidRequestError, LimitError

INTEGER_BOUND = 2**64
_MOST = 100
_LONGEST_NAME = 100
_LONGEST_VALUE = 1000
_SURROGATE = re.compile("[\ud800-\udfff]")  # No file in UTF-8 could hold it.


def checked(metadata: object, *, as_filter: bool = False) -> dict[str, Any]:
    """In a filter each value becomes a list of alternatives."""
    if not isinstance(metadata, Mapping):
        raise InvalidRequestError(f'metadata must be an object such as {{"team": "billing"}}, not {metadata!r:.80}')
    found = {}
    for name, value in metadata.items():
        if not (isinstance(name, str) and 0 < len(name) <= _LONGEST_NAME and name.isprintable()):
            raise InvalidRequestError(f"a key of metadata is 1 to {_LONGEST_NAME} printable characters: {name!r:.80}")
        values = list(value) if as_filter and isinstance(value, list | tuple | set) else [value]
        if max(len(metadata), len(values)) > _MOST:
            raise LimitError(f"metadata can have {_MOST} keys, and a filter {_MOST} values for each")
        if not all(map(_is_allowed, values)):
            raise InvalidRequestError(
                f"metadata {name!r} must be a number, true, false or up to {_LONGEST_VALUE:,} characters of text, "
                f"not {value!r:.80}"
            )
        found[name] = values if as_filter else value
    return found


def _is_allowed(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= _LONGEST_VALUE and not _SURROGATE.search(value)
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, int) and abs(value) < INTEGER_BOUND
