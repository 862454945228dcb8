"""OpenClaw's session entries, which are the same in its JSON Lines files and in its database."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from bethink.harnesses.logs import FileFormat, Logs, fields
from bethink.harnesses.logs.entry_tree import EntryTree
from bethink.harnesses.logs.events import ContextAdded, Event, Returned, Said
from bethink.harnesses.logs.fields import Json
from bethink.harnesses.logs.markup import prompt_events
from bethink.harnesses.openclaw.database import DatabaseLog, holds_sessions

# What only its logs have, as JSON spells it. Words that a tool printed have their quotes escaped.
_OWN_MARKS = re.compile(
    r'"(?:cwd|parentSession)": ?"[^"]*\.(?:openclaw|clawdbot|moltbot)|"(?:__openclaw|provenance)": ?\{'
    r'|"customType": ?"(?:openclaw|model-snapshot)|"model": ?"(?:gateway-injected|delivery-mirror)"'
    r'|"text": ?"(?:Conversation info|Sender) \(untrusted'
)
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
_DIRECTIVES = re.compile(r"\[\[reply_to[^\]\n]{0,80}\]\]|</?final>|^(?:HEARTBEAT_OK|NO_REPLY)$")


class OpenClaw(EntryTree):
    harness = "openclaw"

    @staticmethod
    def claims(path: Path, opening: str) -> bool:
        return path.parts[-4:-1:2] == ("agents", "sessions") or bool(_OWN_MARKS.search(opening))

    def _prompt(self, message: Json, text: str) -> list[Event]:
        return _prompt(message, text)

    def _reply(self, message: Json) -> list[Event]:
        if message.get("model") == "gateway-injected":  # a command's reply, as to /recall
            return [ContextAdded(fields.text_in(message.get("content")))]
        if message.get("model") == "delivery-mirror":  # It repeats what was delivered to a channel.
            return []
        events = super()._reply(message)
        return [
            replace(each, text=_DIRECTIVES.sub("", each.text)) if isinstance(each, Said) else each for each in events
        ]

    def _result(self, message: Json, result: Returned) -> list[Event]:
        running = _STILL_RUNNING.search(result.text)
        return [replace(result, process=running[1] if running else "")]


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
