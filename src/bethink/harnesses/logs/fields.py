"""Take values out of JSON that may hold anything anywhere. A value of the wrong type counts as missing."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]

UUID_LENGTH = 36
_LAST_TIME = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
_FIRST_COUNT = 1e8  # in 1973. A smaller number is a year, a spreadsheet's day or a turn's number.
# 20260922, with or without 1030 or 103000 after it. As a count, none of these would be a time of our age.
_DATE_IN_DIGITS = re.compile(r"(?P<day>(?:19|20)\d{6})(?P<time>\d{4}|\d{6})?(?:\.0)?", re.ASCII)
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
    if digits := _DATE_IN_DIGITS.fullmatch(name(value).strip()):
        value = f"{digits['day']}T{digits['time'] or '00'}"
    if is_count(value):
        seconds = counted_seconds(value)
        return seconds if seconds is not None and seconds >= _FIRST_COUNT else None
    try:
        parsed = datetime.fromisoformat(text(value).strip().upper().removesuffix("UTC").rstrip())
        seconds = (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None
    return seconds if 0 <= seconds < _LAST_TIME else None


def is_count(value: object) -> bool:
    if isinstance(value, str):
        return len(value) > 8 and value.replace(".", "", 1).isdecimal()
    return type(value) in (int, float)


def counted_seconds(count: Any) -> float | None:
    """A count of seconds or milliseconds since 1970, taken at its word."""
    try:
        seconds = float(count) / (1000 if float(count) > 1e11 else 1)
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
