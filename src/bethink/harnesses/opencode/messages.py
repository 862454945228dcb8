"""OpenCode's messages, which are the same in its database, its exports and its older folders of JSON files.

In 1.x a message is `{info, parts}`. In 2.x it has a `type`, and an assistant's holds its parts as `content`.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from bethink.core.addresses import source_at
from bethink.harnesses.logs import fields
from bethink.harnesses.logs.attached import prompt_with_files
from bethink.harnesses.logs.events import Called, ContextAdded, Conversation, Event, Record, Returned, Said
from bethink.harnesses.logs.fields import Json
from bethink.harnesses.logs.markup import as_brief
from bethink.harnesses.opencode.results import reports_in
from bethink.harnesses.opencode.tools import usual_arguments

_QUIET_PARTS = ("reasoning", "step-start", "step-finish", "snapshot", "patch", "agent", "retry", "subtask")
_QUIET_MESSAGES = ("agent-switched", "model-switched", "idle")
_NO_TITLE = re.compile(r"(?:New|Child) session - \d{4}-")
_SUBAGENT_PREFACE = "You are a subagent spawned by another session.\n"
_LOST_FILE = re.compile(r"^\[Attachment unavailable after migration: .*\]$", re.MULTILINE)
_READ_FILE = re.compile(r"^Called the Read tool with the following input: (\{.*\})$", re.MULTILINE)
# `opencode run` puts an argument that has spaces in quotes.
_QUOTED = re.compile(r'"(?=[^ ]* )((?:[^"\\]|\\.)*+)"', re.DOTALL)
_FILE_ADDRESS = re.compile(r"file://[^/]*(?:/(?=[A-Za-z]:))?([^?#]*)")


def created(message: Json) -> float | None:
    return fields.moment(fields.table((fields.table(message.get("info")) or message).get("time")).get("created"))


def _kind_of(info: Json) -> object:
    return info.get("role") or info.get("type")


def submitted(prompt: str) -> list[Event]:
    events = prompt_with_files(_LOST_FILE.sub("", prompt.removeprefix(_SUBAGENT_PREFACE)))
    return [_unquoted(each) if isinstance(each, Said) else each for each in events]


def _unquoted(said: Said) -> Said:
    quoted = _QUOTED.fullmatch(said.text)
    return Said(said.role, quoted[1].replace('\\"', '"')) if quoted else said


def _added(text: str) -> list[Event]:
    paths = (fields.text(fields.embedded_json(given).get("filePath")) for given in _READ_FILE.findall(text))
    return [ContextAdded(text, tuple(filter(None, paths))), *reports_in(text)]


class SessionReader:
    """`info` describes the session as an export does."""

    def __init__(self, info: Json, unread: Counter[str]) -> None:
        self._unread = unread
        parent, title = fields.name(info.get("parentID")), fields.text(info.get("title"))
        self._conversation = Conversation(
            "opencode",
            fields.name(info.get("id")),
            parent or fields.name(fields.table(info.get("fork")).get("sessionID")),
            is_subagent=bool(parent),
            title="" if _NO_TITLE.match(title) else title,
        )
        self._cwd = fields.text((fields.table(info.get("location")) or info).get("directory"))
        # Only `opencode run` starts a session that may ask no questions.
        rules = map(fields.table, fields.items(info.get("permission")))
        self._is_scripted = any((rule.get("permission"), rule.get("action")) == ("question", "deny") for rule in rules)
        self._epoch, self._prompt = 0, ""

    def records(self, messages: Sequence[Json]) -> Iterator[Record]:
        for number, message in enumerate(messages, 1):
            info, began = fields.table(message.get("info")) or message, created(message)
            ref = fields.name(info.get("id"))
            # A fork gives its copies new ids, and keeps their times.
            key = str(began) if began else f"{self._conversation.name} {ref or number}"
            has_ended = fields.table(info.get("time")).get("completed") or info.get("error")
            is_over, replies = number < len(messages) or bool(has_ended), 0
            for events, time in self._message(info, fields.items(message.get("parts", info.get("content"))), is_over):
                if not events:
                    continue
                record = Record(self._conversation, events, key, time or began, ref or None, self._cwd, self._epoch)
                record.is_scripted = self._is_scripted
                if isinstance(events[0], Said) and _kind_of(info) == "assistant":
                    replies += 1
                    record.key, record.is_revisable = self._key_of_reply(key, replies), True
                yield record

    def _key_of_reply(self, key: str, number: int) -> str:
        """Its words may yet grow, so its prompt tells it from another session's reply of the same moment."""
        subagent = self._conversation.name if self._conversation.is_subagent else ""
        return f"{key} {number} {self._prompt} {subagent}"

    def _message(self, info: Json, parts: list[object], is_over: bool) -> Iterator[tuple[list[Event], float | None]]:
        kind, text = _kind_of(info), fields.text(info.get("text"))
        if kind == "assistant":
            self._cwd = fields.text(fields.table(info.get("path")).get("cwd")) or self._cwd
            for part in map(fields.table, parts):
                yield from self._reply(part, is_over, is_summary=info.get("summary") is True)
        elif kind == "user":
            files = map(self._attached, map(fields.table, fields.items(info.get("files"))))
            given = [event for part in map(fields.table, parts) for event in self._prompt_part(part)]
            yield [*files, *given, *(self._typed(text) if text else ())], None
        elif kind in ("synthetic", "system", "skill"):
            yield _added(text), None
        elif kind == "shell":
            yield [Called("shell", {"command": info.get("command")}, indexed=False)], None
        elif kind == "compaction":
            self._epoch += info.get("status", "completed") == "completed"
        elif kind == "location-switched":
            self._cwd = fields.text(fields.table(info.get("location")).get("directory")) or self._cwd
        elif kind not in _QUIET_MESSAGES:
            fields.count_unknown(self._unread, "record", kind)

    def _prompt_part(self, part: Json) -> list[Event]:
        kind, text = part.get("type"), fields.text(part.get("text"))
        if typed := fields.text(fields.table(part.get("metadata")).get("bethinkTyped")):  # the plugin's, on a command
            return [*self._typed(typed), ContextAdded(text)]
        if kind == "text" and not part.get("ignored"):
            return _added(text) if part.get("synthetic") else self._typed(text)
        if kind == "file":
            return [self._attached(part)]
        if kind == "compaction":
            self._epoch += 1
        elif kind not in ("text", *_QUIET_PARTS):
            fields.count_unknown(self._unread, "block", kind)
        return []

    def _typed(self, text: str) -> list[Event]:
        events = submitted(text)
        if words := [each.text for each in events if isinstance(each, Said)]:
            self._prompt = fields.digest(*words)
        return as_brief(events) if self._conversation.is_subagent else events

    def _attached(self, file: Json) -> ContextAdded:
        source = fields.table(file.get("source"))
        address = fields.text(file.get("url") or source.get("uri"))
        if source.get("type") == "resource":
            server = fields.text(source.get("clientName")).lower()
            return ContextAdded(outside="was given an MCP resource", sources=(f"mcp:{server}",) if server else ())
        if local := _FILE_ADDRESS.match(address):
            return ContextAdded(paths=(unquote(local[1]),))
        if "://" in address[:100] and not address.startswith("data:"):
            return ContextAdded(outside="was given a file from elsewhere", sources=(source_at(address),))
        return ContextAdded(paths=tuple(fields.texts(source.get("path"))))

    def _reply(self, part: Json, is_over: bool, *, is_summary: bool) -> Iterator[tuple[list[Event], float | None]]:
        kind, times = part.get("type"), fields.table(part.get("time"))
        if kind == "tool":
            yield from _call(part)
        elif kind == "text":
            text = fields.text(part.get("text"))
            is_streaming = part.get("isOpen") or (times.get("start") and not times.get("end"))
            if is_over or not is_streaming:
                is_said = not (is_summary or part.get("synthetic") or part.get("ignored"))
                yield [Said("assistant", text) if is_said else ContextAdded(text)], fields.moment(times.get("start"))
        elif kind not in ("file", *_QUIET_PARTS):
            fields.count_unknown(self._unread, "block", kind)


def _call(part: Json) -> Iterator[tuple[list[Event], float | None]]:
    state = fields.table(part.get("state"))
    status, times = state.get("status"), fields.table(state.get("time") or part.get("time"))
    if status in ("pending", "streaming"):  # Its arguments are still being written.
        return
    tool, call_id = fields.text(part.get("tool") or part.get("name")), fields.name(part.get("callID") or part.get("id"))
    arguments = usual_arguments(fields.arguments(state.get("input")))
    yield [Called(tool, arguments, call_id)], fields.moment(times.get("start") or times.get("created"))
    if status != "running":
        details, error = fields.table(state.get("metadata")), state.get("error")
        texts = state.get("output"), fields.text_in(state.get("content")), fields.table(error).get("message", error)
        text = "\n".join(filter(None, map(fields.text, texts)))
        has_failed = status == "error" or details.get("exit") not in (0, None)
        kept: Json = {name: details[name] for name in ("answers", "sessionId", "sessionID") if name in details}
        if "answers" in kept:
            kept["questions"] = arguments.get("questions")
        result = Returned(call_id, text, has_failed, tool, details=kept)
        yield [result], fields.moment(times.get("end") or times.get("completed"))
