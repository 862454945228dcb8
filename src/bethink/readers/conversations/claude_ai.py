"""A conversation in Claude.ai's export."""

from __future__ import annotations

import dataclasses
import re
from collections import Counter
from collections.abc import Iterator

from bethink.harnesses.logs import fields
from bethink.harnesses.logs.calls import tool_result, tool_use
from bethink.harnesses.logs.events import Called, Conversation, Enclosed, Event, Record, Said
from bethink.harnesses.logs.fields import Json
from bethink.harnesses.logs.markup import opening_tag, split_elements

HARNESS = "claude-ai"

# Older exports have thinking and artifacts inside the reply's text.
_INLINE = opening_tag("antThinking antArtifact")
_ARTIFACT_TITLE = re.compile(r'<antArtifact[^<>]*? title="([^"]*)"')
# The tools that write an artifact, with the arguments that hold a whole one or its new part.
_WRITTEN = {"artifacts": ("content", "new_str"), "create_file": ("file_text",), "str_replace": ("new_str",)}
_PLACEHOLDER = re.compile(r"```\s*This block is not supported on your current device yet\.\s*```")


def records(export: Json, unread: Counter[str]) -> Iterator[Record]:
    title, started = fields.text(export.get("name")), fields.moment(export.get("created_at"))
    conversation = Conversation(
        HARNESS, fields.name(export.get("uuid")) or fields.digest(title, str(started)), title=title
    )
    timed, time = [], started
    for message in map(fields.table, export["chat_messages"]):
        time = fields.moment(message.get("created_at")) or time
        timed.append((time, message))
    for time, message in sorted(timed, key=lambda pair: pair[0] or 0):  # They are not always listed in order.
        ref = fields.name(message.get("uuid"))
        if events := _events(message, unread):
            yield Record(conversation, events, f"{ref} {time}", time, ref or None)


def _events(message: Json, unread: Counter[str]) -> list[Event]:
    sender = message.get("sender")
    if sender not in ("human", "assistant"):
        fields.count_unknown(unread, "sender", sender)
        return []
    events: list[Event] = []
    for block in fields.blocks(message.get("content") or message.get("text")):
        kind, text = block.get("type"), fields.text(block.get("text"))
        if kind in ("text", "voice_note"):
            events += [Said("owner", text)] if sender == "human" else _reply(text)
        elif kind == "tool_use":
            call = tool_use(block)
            written = fields.texts([call.arguments.get(key) for key in _WRITTEN.get(call.tool, ())])
            events += [call, *(Enclosed("artifact", each) for each in written)]
        elif kind == "tool_result":
            events.append(dataclasses.replace(tool_result(block), tool=fields.text(block.get("name"))))
        elif kind not in ("thinking", "image", "token_budget"):
            fields.count_unknown(unread, "block", kind)
    for attachment in map(fields.table, fields.items(message.get("attachments"))):
        if content := fields.text(attachment.get("extracted_content")).strip():
            events.append(Enclosed("attachment", f"{fields.text(attachment.get('file_name'))}\n{content}".strip()))
    return events


def _reply(text: str) -> list[Event]:
    words, elements = split_elements(_PLACEHOLDER.sub("", text), _INLINE)
    events: list[Event] = [Said("assistant", words)]
    for element in elements:
        if title := _ARTIFACT_TITLE.match(element):
            events.append(Called("artifacts", {"title": title[1]}))
        if element.startswith("<antArtifact"):
            events.append(Enclosed("artifact", element.partition(">")[2].removesuffix("</antArtifact>").strip()))
    return events
