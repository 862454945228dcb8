"""Runs a tool as the session that called it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from bethink.core.errors import InvalidRequestError
from bethink.harnesses.registry import HARNESSES
from bethink.surfaces.mcp.tools import ASK, GET, MEMORY, Tool

if TYPE_CHECKING:
    from bethink.client.remote import RemoteSession
    from bethink.engine import Engine
    from bethink.session import Session

_NO_HARNESS = "mcp"

# What each action needs, and what else it takes.
_ACTIONS = {
    "note": (("text",), ("type", "tags", "importance", "pinned", "project")),
    "add": (("file", "text"), ()),
    "replace": (("file", "old", "new"), ()),
    "remove": (("file", "old"), ()),
    "consolidate": (("file", "old", "new"), ()),
}


class Reply(NamedTuple):
    text: str
    data: dict[str, Any]


@dataclass(frozen=True)
class Origin:
    """What the client program says about a call. The model writes only the arguments, and so none of this."""

    client: str | None
    connection: str | None  # None where each request stands alone
    meta: Mapping[str, object]

    def session(self, engine: Engine) -> dict[str, Any]:
        """Arguments for `Engine.session` or `Client.session`."""
        # The keys tell the harness, since a proxy or a program built on one gives a name of its own.
        for its in sorted(HARNESSES.values(), key=lambda each: each.sessions.mcp_client is None):
            call_id, thread = map(self._text, its.sessions.mcp_keys)
            if (call_id or thread) and its.sessions.mcp_client in (None, self.client):
                if found := engine.hooks.session_of(its.name, call_id=call_id, thread=thread):
                    return {"id": found.id, "harness": found.harness}
                break
        return {"id": self.connection, "harness": _NO_HARNESS, "reported": False, "client": self.client}

    def _text(self, key: str) -> str | None:
        return value if key and isinstance(value := self.meta.get(key), str) and value else None


@dataclass(frozen=True)
class ToolRequest:
    tool: Tool
    arguments: Mapping[str, Any]
    origin: Origin
    compact: bool  # whether the client is sent the text alone

    def run(self, engine: Engine) -> Reply:
        return self.run_as(engine.session(**self.origin.session(engine)))

    def run_as(self, session: Session | RemoteSession) -> Reply:
        from bethink.api.render import render_answer, render_compact, render_for_tool

        # Some models fill in every argument, with nothing where they mean the default.
        given = {name: value for name, value in self.arguments.items() if value not in (None, "")}
        _check(self.tool.name, given, self.tool.required, self.tool.optional)
        if self.tool is MEMORY:
            return _act(session, given.pop("action"), given)
        if self.tool is GET:
            shown = session.show(**given)
            return Reply(shown.text, shown.to_dict())
        if self.tool is ASK:
            answer = session.ask(**given)
            return Reply(render_answer(answer), answer.to_dict())
        found = session.recall(**given)
        return Reply((render_compact if self.compact else render_for_tool)(found), found.to_dict())


def _act(session: Session | RemoteSession, action: object, given: Mapping[str, Any]) -> Reply:
    if not isinstance(action, str) or action not in _ACTIONS:
        raise InvalidRequestError(f"action must be one of {', '.join(_ACTIONS)}, not {action!r:.80}")
    required, optional = _ACTIONS[action]
    given = {name: value for name, value in given.items() if value or name in required + optional}
    _check(action, given, required, optional)
    if action in ("replace", "remove"):  # The schema allows a list, for the sake of consolidate.
        given = {
            name: value[0] if isinstance(value, list) and len(value) == 1 else value for name, value in given.items()
        }
    saved = getattr(session, action)(**given)
    return Reply(saved.text, saved.to_dict())


def _check(what: str, given: Collection[str], required: Collection[str], optional: Collection[str]) -> None:
    if unknown := [name for name in given if name not in required and name not in optional]:
        raise InvalidRequestError(
            f"{what} has no argument {unknown[0]!r:.80}: it takes {', '.join([*required, *optional])}"
        )
    if missing := [name for name in required if name not in given]:
        raise InvalidRequestError(f"{what} needs {' and '.join(missing)}, which cannot be empty")
