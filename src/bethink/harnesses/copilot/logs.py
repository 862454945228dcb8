"""Copilot CLI's logs of events. A session's subagents write to the same one."""

from __future__ import annotations

import re
from collections.abc import Iterator

from bethink.core.addresses import repository_at, source_at
from bethink.harnesses.copilot.calls import command_outcome, usual_call
from bethink.harnesses.copilot.results import TOOLS
from bethink.harnesses.copilot.sessions import sessions
from bethink.harnesses.logs import Logs, fields
from bethink.harnesses.logs.events import (
    Briefed,
    Called,
    ContextAdded,
    Conversation,
    Event,
    LineFormat,
    Record,
    Returned,
    Said,
)
from bethink.harnesses.logs.fields import Json
from bethink.harnesses.logs.markup import prompt_events

HARNESS = "copilot"

_MOST_AGENTS = 200
_BOOKKEEPING = re.compile(
    r"abort|system\.message|assistant\.(?:turn_\w+|reasoning|usage|intent|fusion_\w+)"
    r"|(?:session|subagent|hook|permission|skill|mcp|model|external_tool|human_response|tool_search|workflow)\.[\w.]+"
)
_HOOKS_ADDED = re.compile(r'\n\nTool "[^"\n]{1,200}" \w+\. Additional guidance from \w+ hooks:\n')
_SAY_NOTHING_NEW = ("task_complete", "report_intent")  # The first one's summary is an event of its own.
_READS_OUTSIDE = re.compile("web_search|web_fetch|mcp")


class Copilot(LineFormat):
    @staticmethod
    def recognises(line: Json) -> bool:
        kinds = ("session.start", "user.message", "assistant.message")
        return line.get("type") in kinds and isinstance(line.get("data"), dict) and "id" in line

    def parse(self, line: Json) -> Record | None:
        state, kind, data = self._state, fields.text(line.get("type")), fields.table(line.get("data"))
        # Earlier versions mark a subagent's events only by the call that started it.
        call = fields.name(data.get("parentToolCallId"))
        agent = fields.name(line.get("agentId")) or self._agents.get(call, call)
        self._note(kind, data, agent)
        title = fields.text(data.get("title")) if kind == "session.title_changed" else ""
        if not (events := list(self._events(kind, data, agent))) and not title:
            return None
        session = state.get("session") or (self._path.parent.name if self._file_stem == "events" else self._file_stem)
        conversation = Conversation(HARNESS, session, title=title)
        if agent:
            starter = self._agents.get(f"parent of {agent}")
            parent = sessions.subagent_name(session, starter) if starter else session
            conversation = Conversation(HARNESS, sessions.subagent_name(session, agent), parent, is_subagent=True)
        ref, time = fields.name(line.get("id")), fields.moment(line.get("timestamp"))
        key = ref if len(ref) == fields.UUID_LENGTH else f"{session} {ref} {time}"
        record = Record(conversation, events, key, time, ref or None, state.get("cwd", ""))
        record.epoch = 0 if agent else state.get("epoch", 0)
        record.branch, record.repository = state.get("branch", ""), state.get("repository", "")
        return record

    @property
    def _agents(self) -> dict[str, str]:
        """The subagent that each call started, and the one that made each call for a subagent."""
        agents: dict[str, str] = self._state.setdefault("agents", {})
        return agents

    def _note(self, kind: str, data: Json, agent: str) -> None:
        state, agents, call = self._state, self._agents, fields.name(data.get("toolCallId"))
        if kind == "subagent.started":
            agents[call] = agent or call
            agents[f"parent of {agent or call}"] = agents.pop(f"caller of {call}", "")
        elif kind == "tool.execution_start" and agent and data.get("toolName") == "task":
            agents[f"caller of {call}"] = agent
        for oldest in list(agents)[:-_MOST_AGENTS]:
            del agents[oldest]
        if agent:
            return
        if kind == "session.start":
            state["session"] = fields.name(data.get("sessionId"))
        elif kind == "session.compaction_complete" and data.get("success") is not False:
            state["epoch"] = state.get("epoch", 0) + 1
        elif kind == "tool.user_requested":
            state["owners_call"] = call
        place = data if kind == "session.context_changed" else fields.table(data.get("context"))
        if kind.startswith("session.") and (folder := fields.text(place.get("cwd"))):
            host, name = (fields.text(place.get(key)) for key in ("repositoryHost", "repository"))
            state.update(cwd=folder, branch=fields.text(place.get("branch")), repository=_repository(host, name))

    def _events(self, kind: str, data: Json, agent: str) -> Iterator[Event]:
        match kind:
            case "user.message":
                yield from self._prompt(data, agent)
            case "assistant.message":
                yield from _provider_calls(fields.table(data.get("serverTools")))
                yield from _said(data.get("content"))
            case "session.task_complete":
                yield from _said(data.get("summary"))
            case "tool.execution_start" | "tool.user_requested":
                yield self._call(data)
            case "tool.execution_complete":
                yield from self._result(data)
            case "permission.completed":
                yield from _typed_in_refusal(data, agent)
            case "system.notification":
                yield ContextAdded(fields.text(data.get("content")))
            case "hook.end":
                if added := fields.text(fields.table(data.get("output")).get("additionalContext")):
                    yield ContextAdded(added)
            case "session.handoff":
                yield ContextAdded(outside="took over from a session elsewhere, whose log is not here")
            case _ if not _BOOKKEEPING.fullmatch(kind):
                fields.count_unknown(self._unread, "record", kind.replace(".", "_"))

    def _prompt(self, data: Json, agent: str) -> Iterator[Event]:
        text, source = fields.text(data.get("content")), fields.text(data.get("source"))
        if agent:
            yield Briefed()
            yield from _said(text) if source.startswith("agent-") or not source else ()
        elif source.startswith("agent-") and source.removeprefix("agent-") not in self._agents.values():
            yield ContextAdded(outside="received a message from another agent")
        elif source in ("", "user") and not data.get("isAutopilotContinuation"):
            yield from prompt_events(text)
        yield ContextAdded(fields.text(data.get("transformedContent")) or text)
        yield from map(_attached, map(fields.table, fields.items(data.get("attachments"))))

    def _call(self, data: Json) -> Called:
        tool, call_id = fields.text(data.get("toolName")), fields.name(data.get("toolCallId"))
        usual = usual_call(tool, fields.arguments(data.get("arguments")), fields.texts(data.get("mcpServerName")))
        is_indexed = tool not in _SAY_NOTHING_NEW and call_id != self._state.get("owners_call")
        return Called(*usual, call_id, indexed=is_indexed)

    def _result(self, data: Json) -> Iterator[Event]:
        call_id, error = fields.name(data.get("toolCallId")), data.get("error")
        whole = fields.text(fields.table(data.get("result")).get("content"))
        text, *added = _HOOKS_ADDED.split(whole or fields.text(fields.table(error).get("message") or error), 1)
        text, has_failed, process = command_outcome(text)
        if data.get("isUserRequested") or call_id == self._state.get("owners_call"):
            yield ContextAdded(text)
        else:
            has_failed |= data.get("success") is False
            yield Returned(call_id, text, has_failed, process=process, details={"agent": self._agents.get(call_id)})
        yield from map(ContextAdded, added)


def _said(text: object) -> list[Event]:
    return [Said("assistant", words) for words in fields.texts(text)]


def _repository(host: str, name: str) -> str:
    return repository_at(f"https://{host}/{name}") if host and name else ""


def _attached(attachment: Json) -> ContextAdded:
    """All but files and pictures come from GitHub or from an extension."""
    if attachment.get("type") in ("file", "directory", "selection", "blob"):
        return ContextAdded(paths=tuple(fields.texts([attachment.get("path"), attachment.get("filePath")])))
    addresses = fields.texts(attachment.get("url"))
    return ContextAdded(outside="was given an attachment from elsewhere", sources=tuple(map(source_at, addresses)))


def _provider_calls(server_tools: Json) -> Iterator[Event]:
    """The model's provider runs these, and no event tells of them."""
    for item in (*fields.items(server_tools.get("items")), *fields.items(server_tools.get("rawContentBlocks"))):
        if found := _READS_OUTSIDE.search(fields.text(fields.table(item).get("type"))):
            yield Called(found[0], indexed=False)


def _typed_in_refusal(data: Json, agent: str) -> Iterator[Event]:
    result = fields.table(data.get("result"))
    is_the_owners = data.get("decisionSource") in (None, "human_response") and not agent
    if result.get("kind") == "denied-interactively-by-user" and is_the_owners:
        yield from prompt_events(fields.text(result.get("feedback")))


logs = Logs(Copilot, tools=TOOLS, submitted=prompt_events)
