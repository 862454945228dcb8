"""OpenClaw's session entries, which are the same in its JSON Lines files and in its database."""

from __future__ import annotations

import re
from functools import partial

from bethink.harnesses.logs import FileFormat, Logs, fields
from bethink.harnesses.logs.events import Called, ContextAdded, Conversation, Event, LineFormat, Record, Returned, Said
from bethink.harnesses.logs.fields import Json
from bethink.harnesses.logs.markup import opening_tag, prompt_events, split_elements
from bethink.harnesses.openclaw.database import DatabaseLog, holds_sessions

HARNESS = "openclaw"

_BOOKKEEPING = ("model_change", "thinking_level_change", "custom", "label", "branch_summary", "session_info", "leaf")
# What the gateway sends as a prompt by itself.
_NOTICES = re.compile(
    r"Read HEARTBEAT\.md|A new session was started via|Pre-compaction memory flush|A scheduled reminder has been"
    r"|An async command|A (?:background task|subagent task|cron job) \"|OpenClaw runtime context|<<<BEGIN_OPENCLAW"
    r"|\[(?:cron:|System Message|Subagent |Queued announce|OpenClaw heartbeat|Inter-session message|Internal task)"
)
_METADATA = re.compile(r"^([A-Z][^\n(]{0,60}) \(untrusted[^\n)]{0,80}\):\n```json((?:\n(?!```).*)*+)\n```$", re.M)
_SYSTEM_LINES = re.compile(r"^(?:System(?: \(untrusted\))?: .*|\[(?:message_id|media attached)[^\n]*\])$", re.M)
_ENVELOPE = re.compile(r"\[[^\[\]\n]{0,200}?\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\[\]\n]{0,40}\] ")
_OUTSIDE_TEXT = re.compile(r"<<<EXTERNAL_UNTRUSTED_CONTENT|\[Chat messages since your last reply")
_GROUP_KEYS = ("is_group_chat", "group_subject", "group_channel")
_STILL_RUNNING = re.compile(r"^Command still running \(session ([\w-]+)", re.M)
_THINKING = opening_tag("think thinking")
_DIRECTIVES = re.compile(r"\[\[reply_to[^\]\n]{0,80}\]\]|</?final>|^(?:HEARTBEAT_OK|NO_REPLY)$")


class OpenClaw(LineFormat):
    @staticmethod
    def recognises(line: Json) -> bool:
        if line.get("type") == "session":
            return "id" in line and ("cwd" in line or "version" in line)
        return line.get("type") == "message" and "parentId" in line and "role" in fields.table(line.get("message"))

    def parse(self, line: Json) -> Record | None:
        state, message = self._state, fields.table(line.get("message"))
        events = self._events(line, message)
        if not events:
            return None
        conversation = Conversation(HARNESS, state.get("session") or self._file_stem, state.get("parent", ""))
        time = fields.moment(line.get("timestamp")) or fields.moment(message.get("timestamp"))
        ref = fields.name(line.get("id"))
        key = f"{ref} {time}"  # Ids are short, and unique only within a session and its forks.
        return Record(conversation, events, key, time, ref or None, state.get("cwd", ""), state.get("epoch", 0))

    def _events(self, line: Json, message: Json) -> list[Event]:
        kind = line.get("type")
        if kind == "message":
            return self._message_events(message)
        if kind == "custom_message":
            return [ContextAdded(fields.text_in(line.get("content")))]
        if kind == "session":
            parent_file = re.split(r"[/\\:]", fields.text(line.get("parentSession")))[-1]
            session, cwd = fields.name(line.get("id")), fields.text(line.get("cwd"))
            self._state.update(session=session, cwd=cwd, parent=parent_file.removesuffix(".jsonl"))
        elif kind == "compaction":
            self._state["epoch"] = self._state.get("epoch", 0) + 1
        elif kind not in _BOOKKEEPING:
            fields.count_unknown(self._unread, "record", kind)
        return []

    def _message_events(self, message: Json) -> list[Event]:
        role, text = message.get("role"), fields.text_in(message.get("content"))
        if role == "user":
            return _prompt(message, text)
        if role == "assistant" and message.get("model") == "gateway-injected":  # a command's reply, as to /recall
            return [ContextAdded(text)]
        if role == "assistant":  # A mirror repeats what was delivered to a channel.
            return [] if message.get("model") == "delivery-mirror" else self._reply(message.get("content"))
        if role == "toolResult":
            tool, call_id = fields.text(message.get("toolName")), fields.name(message.get("toolCallId"))
            running = _STILL_RUNNING.search(text)
            return [Returned(call_id, text, message.get("isError") is True, tool, running[1] if running else "")]
        if role == "bashExecution":
            return [Called("bash", {"command": message.get("command")}, indexed=False)]
        if role not in ("system", "custom", "compactionSummary", "branchSummary"):
            fields.count_unknown(self._unread, "role", role)
        return [ContextAdded(text)] if text else []

    def _reply(self, content: object) -> list[Event]:
        events: list[Event] = []
        for block in fields.blocks(content):
            kind = block.get("type")
            if kind == "text":
                words, _ = split_elements(fields.text(block.get("text")), _THINKING)
                events.append(Said("assistant", _DIRECTIVES.sub("", words)))
            elif kind == "toolCall":
                tool, call_id = fields.text(block.get("name")), fields.name(block.get("id"))
                events.append(Called(tool, fields.arguments(block.get("arguments")), call_id))
            elif kind not in ("thinking", "image"):
                fields.count_unknown(self._unread, "block", kind)
        return events


def _prompt(message: Json, text: str) -> list[Event]:
    """Anyone who can reach one of the gateway's channels is filed under "user", and so is the gateway itself."""
    origin = fields.table(message.get("provenance")).get("kind")
    if origin == "inter_session" or _OUTSIDE_TEXT.search(text):
        return [ContextAdded(text, outside="received a message from another session or from outside")]
    metadata = {heading: fields.embedded_json(body) for heading, body in _METADATA.findall(text)}
    events: list[Event] = []
    if metadata.keys() - {"Conversation info", "Sender"}:
        events.append(ContextAdded(outside="received quoted or forwarded messages"))
    for event in prompt_events(_SYSTEM_LINES.sub("", _METADATA.sub("", text))):
        if isinstance(event, Said):
            envelope = _ENVELOPE.match(event.text)
            words = event.text[envelope.end() if envelope else 0 :]
            by_gateway = origin not in (None, "external_user") or _NOTICES.match(event.text) or _NOTICES.match(words)
            event = (
                ContextAdded(words) if by_gateway else _spoken(words, fields.table(message.get("__openclaw")), metadata)
            )
        events.append(event)
    return events


def _spoken(words: str, marks: Json, metadata: dict[str, Json]) -> Said:
    chat, sender = metadata.get("Conversation info", {}), metadata.get("Sender", {})
    if marks.get("senderIsOwner", not any(chat.get(key) for key in _GROUP_KEYS)) is True:
        return Said("owner", words)
    names = (marks.get("senderName"), sender.get("name"), sender.get("label"), chat.get("sender"))
    return Said("other", words, next(filter(None, map(fields.name, names)), None))


def _is_from_outside(prompt: str, session: str) -> bool:
    """E-mail and webhooks arrive as the gateway's own scheduled turns."""
    return bool(_OUTSIDE_TEXT.search(prompt)) or "hook" in session.split(":")[:-1]


logs = Logs(
    OpenClaw,
    {"openclaw-database": FileFormat(holds_sessions, partial(DatabaseLog, OpenClaw))},
    is_from_outside=_is_from_outside,
)
