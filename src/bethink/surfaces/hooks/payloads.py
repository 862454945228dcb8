"""Which harness a payload is from, and what the hook adds to its event."""

from __future__ import annotations

import os

from bethink.harnesses.registry import BORROWERS, HARNESSES, USUAL, Harness, named

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bethink.harnesses.hook import Json

CHECK = {"event": "check"}  # what `doctor` sends


def harness_of(payload: Json, name: str | None) -> Harness:
    if name or "event" in payload:
        return named(name)
    default = USUAL if "hook_event_name" in payload else named(None)
    return next((each for each in HARNESSES.values() if each.hook.claims(payload)), default)


def is_borrowed(payload: Json, name: str | None) -> bool:
    """Whether another harness runs the hook that was written for this one."""
    return name == USUAL.name and any(named(each).hook.claims(payload) for each in BORROWERS)


def event_of(payload: Json, harness: Harness) -> tuple[str, Json] | None:
    if not (event := harness.hook.event_of(payload)):
        return None
    body = {"harness": harness.name or None} | event[1]
    return event[0], body | ({"shells": _shells()} if harness.hook.is_start(payload) else {})


def may_label(prompt: Json) -> bool:
    """Whether a prompt may name a file or come from someone else. Any other can go unrecorded."""
    return prompt.get("speaker") == "other" or any(mark in str(prompt.get("userMessage")) for mark in ("@", "<", "## "))


def _shells() -> list[Json]:
    from bethink.memory.shell import surrounding_shells

    outer = ((name, os.environ.get(each.sessions.outer_variable)) for name, each in HARNESSES.items())
    shells = [*(shell[:2] for shell in surrounding_shells()), *(pair for pair in outer if pair[1])]
    return [{"harness": harness, "sessionKey": session} for harness, session in shells]
