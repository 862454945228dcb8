"""Cline's messages. A session that began in an older version has both forms."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from bethink.harnesses.cline import older
from bethink.harnesses.cline.tools import parts
from bethink.harnesses.logs import fields
from bethink.harnesses.logs.attached import prompt_with_files
from bethink.harnesses.logs.events import Briefed, Called, ContextAdded, Event, Planned, Returned, Said
from bethink.harnesses.logs.fields import Json
from bethink.harnesses.logs.markup import as_brief, opening_tag, split_elements, without_thinking

_WRAPPER = re.compile(r"</?user_(?:input|command)\b[^<>]{0,200}>")
_ADDED = opening_tag("mode_notice hook_context file_content explicit_instructions")
_NOTICES = ("[SYSTEM", "System-delivered teammate", "Context summary:", "[Conversation summarized", "[TASK RESUMPTION]")
_QUIET_BLOCKS = ("thinking", "redacted_thinking", "reasoning", "image", "media")
# Tools by which the assistant only speaks, and the argument that has its words.
_SPEECH = {
    "attempt_completion": "result",
    "ask_followup_question": "question",
    "act_mode_respond": "response",
    "submit_and_exit": "summary",
    **dict.fromkeys(("plan_mode_respond", "plan_mode_response"), "response"),
}


def submitted(prompt: str) -> list[Event]:
    words, added = split_elements(_WRAPPER.sub("", prompt), _ADDED)
    if words.startswith(_NOTICES):
        return [ContextAdded(prompt)]
    return [*map(ContextAdded, added), *older.mentioned_in(prompt), *prompt_with_files(words)]


class MessageReader:
    def __init__(self, unread: Counter[str], *, is_subagent: bool, is_older: bool) -> None:
        self._unread, self._is_subagent = unread, is_subagent
        # Once Cline is seen to mark the owner's words, bare text is its own.
        self._marks_words = is_older
        self._is_older = is_older
        self._is_first = True
        self._awaited: list[Called] = []
        self._part_ids: dict[str, list[str]] = {}

    def events(self, message: Json, key: str) -> list[Event]:
        role, blocks = message.get("role"), fields.blocks(message.get("content"))
        events: list[Event] = []
        if role == "assistant":
            self._awaited = []
            for block in blocks:
                events += self._reply(block, key)
        elif role in ("user", "tool", "system"):
            events += self._given(message, blocks)
        else:
            fields.count_unknown(self._unread, "role", role)
        self._is_first = False
        return events

    def _reply(self, block: Json, key: str) -> Iterator[Event]:
        kind = block.get("type")
        if kind == "tool_use":
            given = block.get("input")
            arguments = {"input": given} if isinstance(given, list) else fields.arguments(given)
            yield from self._call(Called(fields.text(block.get("name")), arguments, fields.name(block.get("id"))), key)
        elif kind == "text":
            words = without_thinking(fields.text(block.get("text")))
            for piece in older.calls_in(words) if self._is_older else [words]:
                yield from self._call(piece, key) if isinstance(piece, Called) else [Said("assistant", piece.strip())]
        elif kind not in _QUIET_BLOCKS:
            fields.count_unknown(self._unread, "block", kind)

    def _call(self, call: Called, key: str) -> Iterator[Event]:
        arguments = {name: value for name, value in call.arguments.items() if name != "task_progress"}
        call = replace(call, arguments=arguments, call_id=call.call_id or f"{key} {len(self._awaited)}")
        # A completion may run a command to show the result.
        command = arguments.get("command") if call.tool in _SPEECH else None
        self._awaited.append(Called("execute_command", {"command": command}, call.call_id) if command else call)
        if call.tool in _SPEECH:
            words = fields.text(arguments.get(_SPEECH[call.tool]))
            yield Planned(words) if call.tool.startswith("plan_") else Said("assistant", words)
            yield from self._awaited[-1:] if command else ()
        elif several := parts(call.tool, arguments):
            ids = self._part_ids[call.call_id] = [f"{call.call_id} {number}" for number in range(len(several))]
            yield from (Called(name, given, each) for (name, given), each in zip(several, ids, strict=True))
        else:
            yield call

    def _given(self, message: Json, blocks: list[Json]) -> Iterator[Event]:
        marks, asked = fields.table(message.get("metadata")), [call.tool for call in self._awaited]
        is_prompt = message.get("role") == "user" and marks.get("displayRole") in (None, "user")
        is_older = any(older.is_marked(fields.text(block.get("text"))) for block in blocks)
        asked += [result[1] for block in blocks if (result := older.RESULT.match(fields.text(block.get("text"))))]
        has_results = any(block.get("type") == "tool_result" for block in blocks)
        for block in blocks:
            kind, text = block.get("type"), fields.text(block.get("text"))
            if kind == "tool_result":
                yield from self._results(block)
            elif kind == "file":
                yield ContextAdded(paths=tuple(fields.texts(block.get("path"))))
            elif kind != "text":
                if kind not in _QUIET_BLOCKS:
                    fields.count_unknown(self._unread, "block", kind)
            elif is_older or (self._is_older and not _WRAPPER.match(text)):
                # What a tool gave never opens a message: its heading does.
                is_opening = is_prompt and block is blocks[0] and not older.RESULT.match(text)
                yield from self._older_text(text, [] if is_opening else asked, is_opening or self._is_first)
            elif is_prompt and not has_results and (_WRAPPER.match(text) or not self._marks_words):
                self._marks_words |= bool(_WRAPPER.match(text))
                yield from self._as_spoken(submitted(text))
            else:
                yield ContextAdded(text)
        self._marks_words |= is_older
        self._is_older |= is_older

    def _older_text(self, text: str, asked: list[str], is_first: bool = False) -> Iterator[Event]:
        if typed := older.typed_in(text, is_first=is_first, asked=asked):
            yield from older.mentioned_in(text)
            yield from self._as_spoken([Said("owner", typed)])
        elif (result := older.RESULT.match(text)) and result[1] not in _SPEECH:
            call = next((each for each in self._awaited if each.tool == result[1]), None)
            self._awaited = [each for each in self._awaited if each is not call]
            printed = text[result.end() :].strip()
            has_failed = printed.startswith(("The tool execution failed", "The user denied", "Command failed"))
            yield Returned(call.call_id if call else "", printed, has_failed, result[1])
        else:
            yield ContextAdded(text)

    def _as_spoken(self, events: list[Event]) -> list[Event]:
        return as_brief(events) if self._is_subagent else events

    def _results(self, block: Json) -> Iterator[Event]:
        call_id, tool, content = (
            fields.name(block.get("tool_use_id")),
            fields.text(block.get("name")),
            block.get("content"),
        )
        has_failed, ids = block.get("is_error") is True, self._part_ids.pop(call_id, [call_id])
        called = next((each.tool for each in self._awaited if each.call_id == call_id), "")
        if called in older.TALKING:
            yield from self._older_text(fields.text_in(content), [called])
            return
        if self._is_subagent and called.startswith("team_"):  # What a teammate has read, the lead has too.
            yield Briefed()
        results = list(map(fields.table, fields.items(content)))
        if len(results) == len(ids) and all("success" in each for each in results):
            for each, result in zip(ids, results, strict=True):
                text = _as_text(result.get("result")) or fields.text(result.get("error"))
                yield Returned(each, text, result["success"] is False, tool)
        else:
            yield from (Returned(each, _as_text(content), has_failed, tool) for each in ids)


def _as_text(content: object) -> str:
    return fields.text_in(content) or (json.dumps(content, ensure_ascii=False) if content else "")
