"""A conversation in ChatGPT's export: a tree of messages, of which the branch last shown is read."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from bethink.harnesses.logs import fields
from bethink.harnesses.logs.events import Called, ContextAdded, Conversation, Event, Record, Returned, Said
from bethink.harnesses.logs.fields import Json

HARNESS = "chatgpt"

_SPOKEN = ("text", "multimodal_text")
_SILENT = ("thoughts", "reasoning_recap", "user_editable_context", "model_editable_context", "system_error")
# Citation marks: runs between private-use characters, and the older kind in lenticular brackets.
_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]|【[^【】†]{0,20}†[^【】]{0,200}】")
_WEB_EVIDENCE = ("search_result_groups", "search_queries")


def records(export: Json, unread: Counter[str]) -> Iterator[Record]:
    title = fields.text(export.get("title"))
    started = fields.moment(export.get("create_time"))
    name = fields.name(export.get("conversation_id")) or fields.name(export.get("id"))
    conversation = Conversation(HARNESS, name or fields.digest(title, str(started)), title=title)
    time = started
    for node_id, message in _branch(export):
        time = fields.moment(message.get("create_time")) or time
        if events := _events(message, unread):
            yield Record(conversation, events, f"{node_id} {time}", time, node_id)


def _branch(export: Json) -> list[tuple[str, Json]]:
    nodes = {node_id: fields.table(node) for node_id, node in export["mapping"].items()}
    messages = {node_id: fields.table(node.get("message")) for node_id, node in nodes.items()}
    node_id = fields.name(export.get("current_node"))
    if node_id not in nodes:
        node_id = max(reversed(nodes), key=lambda n: fields.moment(messages[n].get("create_time")) or 0, default="")
    branch: dict[str, Json] = {}
    while node_id in nodes and node_id not in branch:
        branch[node_id] = messages[node_id]
        node_id = fields.name(nodes[node_id].get("parent"))
    return [(node_id, message) for node_id, message in reversed(branch.items()) if message]


def _events(message: Json, unread: Counter[str]) -> list[Event]:
    author, content, metadata = (fields.table(message.get(key)) for key in ("author", "content", "metadata"))
    role, kind = author.get("role"), content.get("content_type", "text")
    text = fields.text_in(content.get("parts")) or fields.text(content.get("text"))
    if role == "tool":
        return _tool_events(fields.text(author.get("name")), kind, text, metadata)
    recipient = fields.text(message.get("recipient"))
    hidden = bool(metadata.get("is_visually_hidden_from_conversation") or metadata.get("is_user_system_message"))
    if role == "assistant" and recipient not in ("", "all"):
        return [Called(recipient, fields.arguments(text), indexed=not hidden)]
    # Newer exports leave out the search tool's messages, and only the reply's sources tell of it.
    searched = any(metadata.get(key) for key in _WEB_EVIDENCE) or re.search("\ue202turn\\d+(?:search|news|view)", text)
    events: list[Event] = [ContextAdded(outside="searched the web")] if searched else []
    if hidden or role == "system" or kind in _SILENT:
        return events
    if role not in ("user", "assistant"):
        fields.count_unknown(unread, "role", role)
    elif kind not in _SPOKEN and kind != "code":
        fields.count_unknown(unread, "content", kind)
    else:
        events.append(Said("owner", text) if role == "user" else Said("assistant", _CITATION.sub("", text)))
    return events


def _tool_events(tool: str, kind: object, text: str, metadata: Json) -> list[Event]:
    if kind == "text" and "finished_text" in metadata and "initial_text" in metadata:
        return []  # the thinking of the first reasoning models, filed under a tool with a made-up name
    # Not every result has its call in the export.
    failed = kind == "system_error" or fields.table(metadata.get("aggregate_result")).get("in_kernel_exception")
    return [Returned("", text, bool(failed), tool or "a tool with no name")]
