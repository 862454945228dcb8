"""How events and failures travel as JSON. The daemon and `Client` share it."""

from __future__ import annotations

import importlib
import json
from collections.abc import Mapping
from typing import Any

from bethink.api.codec import events
from bethink.api.types.answer import AnswerEvent
from bethink.api.types.recall import RecallEvent
from bethink.api.types.sync import SyncEvent
from bethink.core import errors
from bethink.core.errors import BethinkError

SESSION_HEADERS = (
    "X-Bethink-Session",
    "X-Bethink-Harness",
    "X-Bethink-Reported",
    "X-Bethink-Client",
    "X-Bethink-Project",
)
SPACE_HEADER = "X-Bethink-Space"
ERROR_HEADER = "X-Bethink-Error"

_EVENTS = events(SyncEvent, RecallEvent, AnswerEvent)
_ERROR_FACTS = ("message", "offset", "limit", "prefix", "path", "reason")
_LONGEST_FACT = 500


def event_from_dict(data: Mapping[str, Any], query: object) -> Any:
    if data["event"] == "failed":
        raise error_from(data["error"], data["about"], query)
    return _EVENTS[data["event"]].from_dict(data)


def failure_event(error: BethinkError) -> dict[str, Any]:
    return {"event": "failed", "error": str(error), "about": describe_error(error)}


def describe_error(error: BethinkError) -> str:
    """Its class with those above it, and the attributes that a caller may read."""
    facts = {name: getattr(error, name) for name in _ERROR_FACTS if hasattr(error, name)}
    facts = {name: value[:_LONGEST_FACT] if isinstance(value, str) else value for name, value in facts.items()}
    return json.dumps({"types": [kind.__name__ for kind in type(error).__mro__ if _is_ours(kind)], **facts})


def error_from(message: str, description: str, query: object) -> BethinkError:
    """`query` is that of the request, which a syntax error quotes."""
    facts = json.loads(description)
    kind = next(filter(None, map(_error_class, facts.pop("types", ()))), BethinkError)
    error = kind.__new__(kind)  # The constructors of some would word the message anew.
    error.args = (message,)
    vars(error).update(facts, **({"source": query} if "offset" in facts else {}))
    return error


def _error_class(name: str) -> type[BethinkError] | None:
    home = errors if hasattr(errors, name) else importlib.import_module("bethink.lexical")
    return kind if _is_ours(kind := getattr(home, name, None)) else None


def _is_ours(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, BethinkError)
