"""A conversation in ChatGPT's export: a tree of messages, of which the branch last shown is read."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from bethink.harnesses.logs import fields
from bethink.harnesses.logs.events import Called, ContextAdded, Conversation, Enclosed, Event, Record, Returned, Said
from bethink.harnesses.logs.fields import Json
from bethink.readers.conversations.chatgpt_marks import as_shown, without_marks

HARNESS = "chatgpt"

_SPOKEN = ("text", "multimodal_text")
_SILENT = ("thoughts", "reasoning_recap", "user_editable_context", "model_editable_context", "system_error")
_CANVAS_TOOLS = ("canmore.create_textdoc", "canmore.update_textdoc")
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
        call = Called(recipient, fields.arguments(text), indexed=not hidden)
        return [call, Enclosed("artifact", _canvas_text(call))] if recipient in _CANVAS_TOOLS else [call]
    # Newer exports leave out the search tool's messages, and only the reply's sources tell of it.
    searched = any(metadata.get(key) for key in _WEB_EVIDENCE) or re.search("\ue202turn\\d+(?:search|news|view)", text)
    events: list[Event] = [ContextAdded(outside="searched the web")] if searched else []
    if hidden or role == "system" or kind in _SILENT:
        return events
    if role not in ("user", "assistant"):
        fields.count_unknown(unread, "role", role)
    elif kind not in _SPOKEN and kind != "code":
        fields.count_unknown(unread, "content", kind)
    elif role == "user":
        events.append(Said("owner", text))
    elif (known_as := without_marks(text)).strip():
        events.append(Said("assistant", as_shown(text), known_as=known_as))
    else:  # An earlier release stored no turn for it, so only the turns around it tell whether it was forgotten.
        events.append(Enclosed("artifact", as_shown(text)))
    return events


def _canvas_text(call: Called) -> str:
    """A new canvas, or what an update puts into one. Arguments that are not valid JSON are kept as they are."""
    updates = (fields.table(update).get("replacement") for update in fields.items(call.arguments.get("updates")))
    return as_shown("\n\n".join(fields.texts([call.arguments.get("content"), call.arguments.get("input"), *updates])))


def _tool_events(tool: str, kind: object, text: str, metadata: Json) -> list[Event]:
    if kind == "text" and "finished_text" in metadata and "initial_text" in metadata:
        return []  # the thinking of the first reasoning models, filed under a tool with a made-up name
    # Not every result has its call in the export.
    failed = kind == "system_error" or fields.table(metadata.get("aggregate_result")).get("in_kernel_exception")
    return [Returned("", text, bool(failed), tool or "a tool with no name")]
