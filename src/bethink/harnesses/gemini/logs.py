"""Gemini CLI's sessions and subagents: lines that repeat and revise messages, or formerly one document."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from bethink.harnesses.gemini.calls import SHELL, command_outcome, unwrapped, usual_call
from bethink.harnesses.gemini.commands import read_by_command
from bethink.harnesses.gemini.folders import folder_beside, folder_named_in
from bethink.harnesses.gemini.prompts import SESSION_CONTEXT, hook_context_in, is_summary, submitted
from bethink.harnesses.gemini.results import TOOLS
from bethink.harnesses.logs import Logs, fields
from bethink.harnesses.logs.documents import json_document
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
    Unshown,
)
from bethink.harnesses.logs.fields import Json
from bethink.harnesses.logs.markup import as_brief

HARNESS = "gemini"

_MOST_REMEMBERED = 1500
_NOTICE_TYPES = ("info", "error", "warning")
_SILENT_PARTS = {"text", "thought", "thoughtSignature", "inlineData", "fileData", "functionCall", "functionResponse"}
_MADE_UP_REPLIES = (
    "Got it. Thanks for the additional context!",
    "Got it. Thanks for the context!",
    "[The previous response was interrupted before it completed.]",
    "[Tool execution completed.]",
)
_MESSAGES = re.compile(r'\{(?:[^{}"]|"(?:[^"\\]|\\.)*")*?"messages"\s*:\s*\[')
_OWN_FIELD = re.compile(r'"projectHash"\s*:|"type"\s*:\s*"gemini"')
_MCP_TOOL = re.compile(r"(.+) \(([^()]+) MCP Server\)")


class Gemini(LineFormat):
    """A rewind or a patch changes only what the model is shown next. What was said stays said."""

    @staticmethod
    def recognises(line: Json) -> bool:
        is_header = "sessionId" in line and ("projectHash" in line or {"startTime", "kind"} <= line.keys())
        return is_header or (line.get("type") == "gemini" and "id" in line and "content" in line)

    def records(self, line: Json) -> list[Record]:
        if "id" in line:
            return self._messages([line])
        if "sessionId" in line:
            return list(self.whole(line))
        if not line.keys() & {"$set", "$patch", "$rewindTo"}:
            self._unread["unknown record"] += 1
        changed = fields.table(line.get("$set"))
        # A list of the history, in which the messages that are known may have been shortened.
        listed = map(fields.table, fields.items(changed.get("messages")))
        records = self._messages(each for each in listed if _mark(fields.name(each.get("id"))) not in self._seen)
        if "$set" not in line or "messages" in changed:
            self._state["is_copying"] = False
        return [*records, *self._titled(changed)]

    def whole(self, session: Json) -> Iterator[Record]:
        """A header, with the messages that it may hold."""
        state, name = self._state, fields.name(session.get("sessionId")) or self._file_stem
        state["session"] = name
        if session.get("kind") == "subagent":
            in_parents_folder = self._path.parent.parent.name == "chats"
            state["parent"] = self._path.parent.name if in_parents_folder else name
            state["session"] = name if state["parent"] != name else f"{name}/{self._file_stem}"
        listed = fields.texts(session.get("directories"))
        state["cwd"] = folder_beside(self._path, fields.text(session.get("projectHash"))) or "".join(listed[:1])
        for message in fields.items(session.get("messages")):
            yield from self._messages([fields.table(message)])
        yield from self._titled(session)

    def _messages(self, messages: Iterable[Json]) -> list[Record]:
        """A result has a time of its own: what a subagent read meanwhile is in its report."""
        records = []
        for message in messages:
            records.append(self.parse(message))
            for call in map(fields.table, fields.items(message.get("toolCalls"))):
                results = (fields.table(part.get("functionResponse")) for part in fields.blocks(call.get("result")))
                if own := next((each for each in results if each and each.get("id") in (call.get("id"), None)), None):
                    events = self._result({**call, "response": own.get("response")})
                    records.append(self._record(message, events, fields.moment(call.get("timestamp"))))
        return list(filter(None, records))

    def parse(self, line: Json) -> Record | None:
        kind, parts = line.get("type"), fields.blocks(line.get("content"))
        for part in parts:
            if not part.keys() & _SILENT_PARTS:
                fields.count_unknown(self._unread, "part", next(iter(part), None))
        if kind == "user":
            events = self._from_user(line, parts)
        elif kind == "gemini":
            events = self._from_model(line, parts)
        else:
            if kind not in _NOTICE_TYPES:
                fields.count_unknown(self._unread, "record", kind)
            return None
        events = self._without_repeated_words(fields.name(line.get("id")), events)
        is_prompt = kind == "user" and not self._state.get("parent")
        return self._record(line, self._as_typed(line, events) if is_prompt else events)

    def _record(self, message: Json, events: list[Event], later: float | None = None) -> Record | None:
        ref, time = fields.name(message.get("id")), fields.moment(message.get("timestamp"))
        conversation, place = self._conversation(), (self._state.get("cwd", ""), self._state.get("epoch", 0))
        key = ref if len(ref) == fields.UUID_LENGTH else f"{conversation.name} {ref or time}"
        record = Record(conversation, events, key, later or time, ref or None, *place, is_revisable=bool(ref))
        return record if events else None

    def _conversation(self, title: str = "") -> Conversation:
        parent = self._state.get("parent", "")
        return Conversation(HARNESS, self._state.get("session") or self._file_stem, parent, bool(parent), title)

    def _titled(self, facts: Json) -> list[Record]:
        title = fields.text(facts.get("summary"))
        return [Record(self._conversation(title), [], "", cwd=self._state.get("cwd", ""))] if title else []

    def _from_user(self, message: Json, parts: list[Json]) -> list[Event]:
        state, text = self._state, _text_in(parts)
        if results := [fields.table(part["functionResponse"]) for part in parts if "functionResponse" in part]:
            return [*(event for each in results for event in self._result(each)), ContextAdded(text)]
        if is_summary(text) or text.startswith(SESSION_CONTEXT):
            state["epoch"] = state.get("epoch", 0) + (is_summary(text) and self._is_new(text, "summary"))
            state["cwd"] = state.get("cwd") or folder_named_in(text)
            state["is_copying"] = "prompt" in state or "parent" in state
        return as_brief(submitted(text)) if state.get("parent") else submitted(text)

    def _as_typed(self, message: Json, events: list[Event]) -> list[Event]:
        """A command is sent as what it expands to. What Gemini CLI sends to go on with a prompt is shown as that."""
        if not (sent := _words_in(events)):
            return events
        typed = _words_in(submitted(_text_in(fields.blocks(message.get("displayContent"))))) or sent
        is_expanded = typed.startswith("/") or any(isinstance(each, ContextAdded) and each.paths for each in events)
        goes_on = typed != sent and not is_expanded and _mark(typed) == self._state.get("prompt")
        self._state["prompt"] = _mark(typed)
        read = read_by_command(typed, self._state.get("cwd", "")) if typed != sent and not goes_on else []
        added = (each for each in events if not isinstance(each, Said))
        return [*([] if goes_on else [Said("owner", typed)]), *added, *read]

    def _from_model(self, message: Json, parts: list[Json]) -> list[Event]:
        if message.get("model") or message.get("toolCalls"):  # which no copy has
            self._state["is_copying"] = False
        text = _text_in(parts).strip()
        events: list[Event] = [Said("assistant", text)] if text and text not in _MADE_UP_REPLIES else []
        in_parts = (part["functionCall"] for part in parts if "functionCall" in part)
        for call in map(fields.table, (*fields.items(message.get("toolCalls")), *in_parts)):
            if self._is_new(call_id := fields.name(call.get("id")), "called"):
                events.append(Called(*_usual(call), call_id, indexed=not self._state.get("is_copying")))
        return events

    def _result(self, call: Json) -> list[Event]:
        """Each is logged with its call, and again as a message."""
        if not self._is_new(call_id := fields.name(call.get("id")), "returned"):
            return []
        response, tool = fields.table(call.get("response")), _usual(call)[0]
        error = fields.text(response.get("error"))
        text, added = hook_context_in(error or fields.text_in(response.get("output") or response.get("content")))
        text, has_failed = unwrapped(text), bool(error) or call.get("status") in ("error", "cancelled")
        if self._state.get("is_copying"):
            return [ContextAdded(text), *added]
        process = _process_started(text) if tool == SHELL else ""
        if tool == SHELL and not has_failed:
            text, has_failed = command_outcome(text)
        is_general = fields.table(call.get("args")).get("agent_name") == "generalist"  # which has every tool
        if is_general and not has_failed and not os.path.isdir(self._path.parent / self._conversation().name):
            added.append(Unshown("was helped by a subagent whose log is missing", "tool:agent.generalist"))
        return [*added, Returned(call_id, "" if process else text, has_failed, tool, process)]

    def _without_repeated_words(self, ref: str, events: list[Event]) -> list[Event]:
        """A message is logged again whenever it gains a call. After a summary, those that stay get new ids."""
        words = _mark(_words_in(events))
        is_copy = self._state.get("is_copying") and words in self._seen.values()
        is_repeat = self._seen.get(_mark(ref)) == words
        if ref and _words_in(events):
            self._remember(_mark(ref), words)
        return [each for each in events if not isinstance(each, Said | Briefed)] if is_copy or is_repeat else events

    def _is_new(self, name: str, stage: str) -> bool:
        """Whether a call, or a summary, comes to this stage for the first time."""
        is_new = not name or self._seen.get(_mark(name)) not in (stage, "returned")
        if name and is_new:
            self._remember(_mark(name), stage)
        return is_new

    @property
    def _seen(self) -> dict[str, str]:
        """By the marks of their ids: the marks of the latest messages' words, and the stages of calls."""
        seen: dict[str, str] = self._state.setdefault("seen", {})
        return seen

    def _remember(self, mark: str, words: str) -> None:
        self._seen[mark] = words
        if len(self._seen) > _MOST_REMEMBERED:
            del self._seen[next(iter(self._seen))]


def _mark(*parts: str) -> str:
    return fields.digest(*parts)[:12]


def _text_in(parts: list[Json]) -> str:
    return "".join(fields.text(part.get("text")) for part in parts if not part.get("thought"))


def _words_in(events: list[Event]) -> str:
    return "\n".join(each.text for each in events if isinstance(each, Said))


def _usual(call: Json) -> tuple[str, Json]:
    mcp = _MCP_TOOL.fullmatch(fields.text(call.get("displayName"))[:500])
    its_tool, server = mcp.groups() if mcp else ("", "")
    return usual_call(fields.text(call.get("name")), fields.table(call.get("args")), server, its_tool)


def _process_started(result: str) -> str:
    import re  # The hook loads this module too, and has no other use for it.

    found = re.match(r"Command (?:is running in|moved to) background\W+PID: (\d+)", result)
    return found[1] if found else ""


def _opens_a_session(path: Path, text: str) -> bool:
    """The first line of the newer form is an object with the same keys, but it ends before any message."""
    return bool(_MESSAGES.match(text) and _OWN_FIELD.search(text))


def _whole_session(document: object, path: Path, unread: Counter[str]) -> Iterator[Record]:
    return Gemini({}, unread, path).whole(fields.table(document))


logs = Logs(Gemini, {"gemini-json": json_document(_opens_a_session, _whole_session)}, TOOLS, submitted)
