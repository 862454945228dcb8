"""Runs a tool as the session that called it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bethink.api.listing import notices
from bethink.api.render import one_line, render_answer, render_compact, render_for_tool, render_notes
from bethink.api.rows import Calls, Operation
from bethink.core.errors import InvalidRequestError
from bethink.harnesses.registry import HARNESSES
from bethink.spaces import confinement
from bethink.surfaces.mcp.arguments import understood
from bethink.surfaces.mcp.fitting import Reply, fitted
from bethink.surfaces.mcp.tools import ASK, NOTES, SEARCH, Tool

if TYPE_CHECKING:
    from bethink.engine import Engine

_NO_HARNESS = "mcp"


@dataclass(frozen=True)
class Origin:
    """What the client program says about a call. The model writes only the arguments, and so none of this."""

    client: str | None
    connection: str | None  # None where each request stands alone
    meta: Mapping[str, object]
    folder: str | None = None  # in which the client started the server

    def session(self, engine: Engine, tool: str, arguments: Mapping[str, object]) -> dict[str, Any]:
        """Arguments for `Engine.session` or `Client.session`."""
        # The keys tell the harness, since a proxy or a program built on one gives a name of its own.
        for its in sorted(HARNESSES.values(), key=lambda each: each.sessions.mcp_client is None):
            call_id, thread = map(self._text, its.sessions.mcp_keys)
            if (call_id or thread) and its.sessions.mcp_client in (None, self.client):
                if found := engine.hooks.session_of(its.name, call_id=call_id, thread=thread):
                    return {"id": found.id, "harness": found.harness}
                break
        else:
            if found := engine.hooks._session_asking(tool, arguments):
                return {"id": found.id, "harness": found.harness}
        unreported = {"reported": False, "client": self.client, "project": self.folder}
        return {"id": self.connection, "harness": _NO_HARNESS, **unreported}

    def _text(self, key: str) -> str | None:
        return value if key and isinstance(value := self.meta.get(key), str) and value else None


@dataclass(frozen=True)
class ToolRequest:
    tool: Tool
    arguments: Mapping[str, Any]
    origin: Origin
    compact: bool  # whether the client is sent the text alone
    request: Any = None  # over HTTP
    is_confined: bool = False  # whether it came with a space's token

    def session(self, engine: Engine) -> dict[str, Any]:
        return self.origin.session(engine, self.tool.name, self.arguments)

    def run(self, engine: Engine) -> Reply:
        return self.run_as(engine.session(**self.session(engine)))

    def run_as(self, session: Calls) -> Reply:
        # The chosen action has the last word on an argument that several take.
        rows = sorted(self.tool.actions.items(), key=lambda each: each[0] == self.arguments.get("action"))
        added = {name for each in HARNESSES.values() for name in each.sessions.mcp_additions}
        asked = {name: value for name, value in self.arguments.items() if name not in added}
        given = understood(asked, {name: its for _, row in rows for name, its in row.parameters.items()})
        _check(self.tool.name, given, self.tool.input_schema["required"], self.tool.input_schema["properties"])
        row, *others = self.tool.actions.values()
        if others:
            row, given = _chosen(self.tool.actions, given.pop("action"), given)
        if self.is_confined:
            confinement.check(row, given)
        return fitted(row.call(session, **given), lambda result: self._worded(row, result), self.compact)

    def _worded(self, row: Operation, result: Any) -> Reply:
        renderers: dict[str, Any] = {
            SEARCH.name: render_compact if self.compact else render_for_tool,
            ASK.name: render_answer,
        }
        renderers[NOTES.name] = render_notes
        render = renderers.get(self.tool.name, row.render)
        return Reply(
            "\n".join(filter(None, [render(result) or "(none)", *map(one_line, notices(result))])), row.encode(result)
        )


def _chosen(actions: dict[str, Operation], action: object, given: dict[str, Any]) -> tuple[Operation, dict[str, Any]]:
    if not isinstance(action, str) or action not in actions:
        raise InvalidRequestError(f"action must be one of {', '.join(actions)}, not {action!r:.80}")
    row = actions[action]
    given = {name: value for name, value in given.items() if value or name in row.parameters}
    _check(action, given, row.required, row.parameters)
    for name, value in given.items():  # The schema may allow a list for the sake of another action.
        if isinstance(value, list) and len(value) == 1 and row.parameters[name].hint is str:
            given[name] = value[0]
    return row, given


def _check(what: str, given: Collection[str], required: Collection[str], known: Collection[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        raise InvalidRequestError(f"{what} has no argument {unknown[0]!r:.80}: it takes {', '.join(known)}")
    if missing := [name for name in required if name not in given]:
        raise InvalidRequestError(f"{what} needs {' and '.join(missing)}, which cannot be empty")
