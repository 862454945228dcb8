"""How results, events and failures are written as JSON, and read back. The daemon and `Client` share it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from bethink import errors
from bethink.api.types import answer as answers
from bethink.api.types.recall import Recall, RecallEvent
from bethink.api.types.sync import FileIndexed, FileRemoved, FileSkipped, Progress, SyncFinished, SyncReport
from bethink.errors import BethinkError

SESSION_HEADERS = ("X-Bethink-Session", "X-Bethink-Harness", "X-Bethink-Reported", "X-Bethink-Client")
ERROR_HEADER = "X-Bethink-Error"

PLAIN_EVENTS = {"progress": Progress, "indexed": FileIndexed, "skipped": FileSkipped, "removed": FileRemoved}
_EVENT_NAMES = {kind: name for name, kind in PLAIN_EVENTS.items()}
_ERROR_FACTS = ("message", "offset", "limit", "prefix", "path", "reason")
_LONGEST_FACT = 500


def event_to_dict(event: Any) -> dict[str, Any]:
    if isinstance(event, SyncFinished):
        return {"event": "synced", "report": event.report.to_dict()}
    if isinstance(event, RecallEvent):
        return {"event": "recalled", "stage": event.stage, "found": event.found.to_dict()}
    if type(event) in _EVENT_NAMES:
        return {"event": _EVENT_NAMES[type(event)], **vars(event)}
    return dict(event.to_dict())


def event_from_dict(data: Mapping[str, Any], query: object) -> Any:
    match data["event"]:
        case "failed":
            raise error_from(data["error"], data["about"], query)
        case "synced":
            return SyncFinished(SyncReport.from_dict(data["report"]))
        case "recalled":
            return RecallEvent(data["stage"], Recall.from_dict(data["found"]))
        case name if name in PLAIN_EVENTS:
            return PLAIN_EVENTS[name](**{key: value for key, value in data.items() if key != "event"})
    return answers.event_from_dict(data)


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
    if not hasattr(errors, name):
        from bethink import lexical

        return kind if _is_ours(kind := getattr(lexical, name, None)) else None
    return kind if _is_ours(kind := getattr(errors, name)) else None


def _is_ours(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, BethinkError)
