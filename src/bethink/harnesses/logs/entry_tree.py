"""Sessions as a tree of entries, the format of pi and of the programs that are built on it.

Every branch is read, in the order of writing: what was said on an abandoned one was still said, and read.
"""

from __future__ import annotations

import re
from abc import abstractmethod

from bethink.harnesses.logs import fields
from bethink.harnesses.logs.events import Called, ContextAdded, Conversation, Event, LineFormat, Record, Returned, Said
from bethink.harnesses.logs.fields import Json
from bethink.harnesses.logs.markup import without_thinking

_BOOKKEEPING = (
    *("model_change", "thinking_level_change", "custom", "label", "branch_summary", "session_info", "leaf"),
    *("usage", "context_edit"),
)
_NOBODYS_ROLES = ("system", "custom", "hookMessage", "compactionSummary", "branchSummary")


class EntryTree(LineFormat):
    harness: str

    @staticmethod
    def recognises(line: Json) -> bool:
        if line.get("type") == "session":
            return "id" in line and ("cwd" in line or "version" in line)
        return line.get("type") == "message" and "parentId" in line and "role" in fields.table(line.get("message"))

    def parse(self, line: Json) -> Record | None:
        message = fields.table(line.get("message"))
        events = self._events(line, message)
        return self._record(line, message, events) if events else None

    def _record(self, line: Json, message: Json, events: list[Event]) -> Record:
        state = self._state
        session = state.get("session") or self._session_in(self._file_stem)
        conversation = Conversation(self.harness, session, state.get("parent", ""))
        time = fields.moment(line.get("timestamp")) or fields.moment(message.get("timestamp"))
        ref = fields.name(line.get("id"))
        key = f"{ref} {time}"  # Ids are short, and unique only within a session and its forks.
        place = ref or None, state.get("cwd", ""), state.get("epoch", 0)
        # The format's first version has no ids. Resuming such a session rewrites its log with them.
        return Record(conversation, events, key, time, *place, former_key=f" {time}" if ref and time else "")

    def _events(self, line: Json, message: Json) -> list[Event]:
        kind = line.get("type")
        if kind == "message":
            return self._message_events(message)
        if kind == "custom_message":
            return [ContextAdded(fields.text_in(line.get("content")))]
        if kind == "session":
            parent_file = re.split(r"[/\\:]", fields.text(line.get("parentSession") or line.get("branchedFrom")))[-1]
            session, cwd = fields.name(line.get("id")), fields.text(line.get("cwd"))
            self._state.update(session=session, cwd=cwd, parent=self._session_in(parent_file.removesuffix(".jsonl")))
        elif kind == "compaction":
            self._state["epoch"] = self._state.get("epoch", 0) + 1
        elif kind not in _BOOKKEEPING:
            fields.count_unknown(self._unread, "record", kind)
        return []

    def _message_events(self, message: Json) -> list[Event]:
        role, text = message.get("role"), fields.text_in(message.get("content"))
        if role == "user":
            return self._prompt(message, text)
        if role == "assistant":
            return self._reply(message)
        if role == "toolResult":
            tool, call_id = fields.text(message.get("toolName")), fields.name(message.get("toolCallId"))
            return self._result(message, Returned(call_id, text, message.get("isError") is True, tool))
        if role == "bashExecution":
            return self._owners_command(message)
        if role not in _NOBODYS_ROLES:
            fields.count_unknown(self._unread, "role", role)
        return [ContextAdded(text)] if text else []

    def _reply(self, message: Json) -> list[Event]:
        events: list[Event] = []
        for block in fields.blocks(message.get("content")):
            kind = block.get("type")
            if kind == "text":
                events.append(Said("assistant", without_thinking(fields.text(block.get("text")))))
            elif kind == "toolCall":
                tool, call_id = fields.text(block.get("name")), fields.name(block.get("id"))
                events.append(Called(tool, fields.arguments(block.get("arguments")), call_id))
            elif kind not in ("thinking", "image"):
                fields.count_unknown(self._unread, "block", kind)
        return events

    def _owners_command(self, message: Json) -> list[Event]:
        return [Called("bash", {"command": message.get("command")}, indexed=False)]

    def _session_in(self, file_stem: str) -> str:
        return file_stem

    @abstractmethod
    def _prompt(self, message: Json, text: str) -> list[Event]: ...

    @abstractmethod
    def _result(self, message: Json, result: Returned) -> list[Event]: ...
