"""Take values out of JSON that may hold anything anywhere. A value of the wrong type counts as missing."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]

_LAST_TIME = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
_MOST_REASONS = 50


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def name(value: object) -> str:
    """An id or a name, which some programs write as a number."""
    return str(value) if type(value) in (int, float) else text(value)


def table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def blocks(content: object) -> list[Json]:
    """A message's content, which is a string or a list of strings and typed blocks."""
    parts = content if isinstance(content, list) else [content] if content else []
    return [{"type": "text", "text": part} if isinstance(part, str) else table(part) for part in parts]


def text_in(content: object) -> str:
    return "\n".join(found for block in blocks(content) if (found := text(block.get("text"))))


def arguments(value: object) -> Json:
    """A call's arguments: an object, JSON in a string, or bare text."""
    if isinstance(value, str):
        return embedded_json(value) or {"input": value}
    return table(value)


def embedded_json(source: str) -> Json:
    try:
        return table(json.loads(source, strict=False)) if source.lstrip().startswith("{") else {}
    except (ValueError, RecursionError):
        return {}


def moment(value: object) -> float | None:
    """Seconds since 1970, from ISO 8601 (UTC if it names no zone) or a count of seconds or milliseconds."""
    try:
        if isinstance(value, str) and not (len(value) > 8 and value.replace(".", "", 1).isdecimal()):
            parsed = datetime.fromisoformat(value.strip().upper().removesuffix("UTC").rstrip())
            seconds = (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
        elif isinstance(value, str | int | float) and not isinstance(value, bool):
            seconds = float(value) / (1000 if float(value) > 1e11 else 1)
        else:
            return None
    except (ValueError, OverflowError):
        return None
    return seconds if 0 <= seconds < _LAST_TIME else None


def digest(*parts: str | bytes) -> str:
    encoded = (part if isinstance(part, bytes) else part.encode(errors="surrogatepass") for part in parts)
    return hashlib.blake2b(b"\0".join(encoded), digest_size=12).hexdigest()


def count_unknown(unread: Counter[str], what: str, kind: object) -> None:
    """Count something of an unknown kind. The kind comes from the log, so only a short, plain one is repeated."""
    plain = isinstance(kind, str) and len(kind) <= 32 and kind.replace("-", "_").isidentifier()
    reason = f"unknown {what} {kind}"
    unread[reason if plain and (reason in unread or len(unread) < _MOST_REASONS) else f"unknown {what}"] += 1


def texts(value: object) -> list[str]:
    return [found for each in (value if isinstance(value, list) else [value]) if (found := text(each).strip())]
