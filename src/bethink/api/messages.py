"""Messages as JSON values, whether a program has them as dicts or as an SDK's objects."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any

from bethink.core.errors import InvalidRequestError
from bethink.core.trust import Sensitivity


def as_json(messages: object) -> list[dict[str, Any]]:
    is_one = isinstance(messages, str | bytes | Mapping) or hasattr(messages, "model_dump")
    if is_one or not isinstance(messages, Iterable):
        raise InvalidRequestError(f"messages must be a list of messages, not {type(messages).__name__}")
    try:
        found = [_plain(each) for each in messages]
    except RecursionError:
        raise InvalidRequestError("a message is nested too deeply, or holds itself") from None
    for place, each in enumerate(found):
        if not isinstance(each, dict):
            raise InvalidRequestError(f'messages[{place}] must be an object, such as {{"role": "user", "content": …}}')
    return found


def _plain(value: Any) -> Any:
    if isinstance(value, Sensitivity):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(value, "model_dump"):
        return _plain(value.model_dump(warnings=False))
    if isinstance(value, Mapping):
        return {str(name): _plain(each) for name, each in value.items() if each is not None}
    if isinstance(value, date):  # A naive time is local, as in the rest of Python.
        return (value.astimezone() if isinstance(value, datetime) else value).isoformat()
    if isinstance(value, bytes):  # an image or a file
        return None
    return [_plain(each) for each in value] if isinstance(value, Iterable) else str(value)
