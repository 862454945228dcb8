"""An event, checked. It arrives as the body of a route under /api/hooks, whichever harness it is from."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bethink.config import TrustConfig
from bethink.core.errors import InvalidRequestError
from bethink.memory import inputs
from bethink.memory.places import is_in_workspace
from bethink.policy import ToolCall, effects_of

NAMES = ("session-start", "user-prompt-submit", "pre-tool", "post-tool", "compaction", "stop")

_REQUIRED = {"user-prompt-submit": "userMessage", "pre-tool": "toolName", "post-tool": "toolName"}
_IN_WORDS = {str: "a string", bool: "true or false", float: "a number", list: "a list", dict: "an object"}


@dataclass(frozen=True)
class Event:
    """What does not apply to an event is empty."""

    name: str
    harness: str | None
    session: str | None
    folder: str
    log: str
    agent: str  # the subagent that acts, where a harness reports it under its parent's id
    parent: str
    is_subagent: bool
    shells: tuple[tuple[str, str | None], ...]  # the harnesses and sessions from whose shell it was started
    source: str  # why the session starts
    context_with_prompt: bool  # What a start would give the session is to come with its first prompt.
    prompt: str
    speaker: str
    expires_at: float | None  # when the harness stops waiting
    call: ToolCall
    call_id: str
    output: str  # of a command
    has_failed: bool | None  # None if the harness does not say
    stage: str  # of a compaction
    config: str | None  # the hook's own file; empty for the workspace's

    @classmethod
    def parse(cls, name: str, body: Mapping[str, Any]) -> Event:
        if name not in NAMES:
            raise InvalidRequestError(f"unknown event {name!r:.80}: the events are {', '.join(NAMES)}")
        if name in _REQUIRED and body.get(_REQUIRED[name]) is None:
            raise InvalidRequestError(f"{_REQUIRED[name]} is missing")
        if name != "user-prompt-submit" and not body.get("sessionKey"):
            raise InvalidRequestError("sessionKey is missing")
        folder, arguments = _cleaned(_field(body, "project", "")), body.get("toolInput")
        # A tool that takes bare text, such as a patch, has it as "input".
        arguments = arguments if isinstance(arguments, dict) else {"input": arguments}
        arguments = {key: _cleaned(each) for key, each in arguments.items()}
        return cls(
            name=name,
            harness=_name(body, "harness") or None,
            session=_name(body, "sessionKey") or None,
            folder=folder,
            log=_cleaned(_field(body, "transcriptPath", "")),
            agent=_name(body, "agentId"),
            parent=_name(body, "parentSessionKey"),
            is_subagent=_field(body, "subagent", False),
            shells=tuple(map(_shell, _field(body, "shells", []))),
            source=_field(body, "source", ""),
            context_with_prompt=_field(body, "contextWithPrompt", False),
            prompt=_cleaned(_field(body, "userMessage", "")),
            speaker=_choice(body, "speaker", "owner", "harness", "other"),
            expires_at=_field(body, "expiresAt", 0.0) or None,
            call=ToolCall(_field(body, "toolName", ""), arguments, folder, _name(body, "harness")),
            call_id=_name(body, "toolUseId"),
            output=_field(body, "toolOutput", ""),
            has_failed=None if body.get("toolFailed") is None else _field(body, "toolFailed", False),
            stage=_choice(body, "stage", "after", "before"),
            config=None if body.get("configPath") is None else _cleaned(_field(body, "configPath", "")),
        )

    def writes_to_workspace(self, root: str) -> bool:
        effects = effects_of(self.call, TrustConfig())
        paths = map(os.path.realpath, (*effects.writes, *effects.writes_under))
        return any(is_in_workspace(root, path) for path in paths)


def _cleaned(value: Any) -> Any:
    """JSON can spell characters that no file name can hold."""
    if isinstance(value, list):
        return [_cleaned(each) if isinstance(each, str) else each for each in value]
    return re.sub("[\0\ud800-\udfff]", "\ufffd", value) if isinstance(value, str) else value


def _field(body: Mapping[str, Any], key: str, default: Any) -> Any:
    value, wanted = body.get(key), type(default)
    if value is not None and type(value) is not wanted and (type(value), wanted) != (int, float):
        raise InvalidRequestError(f"{key} must be {_IN_WORDS[wanted]}, not {value!r:.80}")
    return default if value is None else value


def _name(body: Mapping[str, Any], key: str) -> str:
    return inputs.name(body[key], key) if _field(body, key, "") else ""


def _choice(body: Mapping[str, Any], key: str, *choices: str) -> str:
    value: str = _field(body, key, choices[0])
    if value not in choices:
        raise InvalidRequestError(f"{key} must be one of {', '.join(choices)}, not {value!r:.80}")
    return value


def _shell(given: object) -> tuple[str, str | None]:
    if not isinstance(given, dict):
        raise InvalidRequestError(f"each of shells must be an object with harness and sessionKey, not {given!r:.80}")
    return inputs.name(given.get("harness"), "a shell's harness"), _field(given, "sessionKey", "") or None
