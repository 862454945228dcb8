"""Messages in the shapes of OpenAI's chat completions and Responses, and of Anthropic's Messages."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bethink.core.errors import InvalidRequestError
from bethink.core.roles import Role
from bethink.core.trust import UNLABELLED, Labels, Sensitivity
from bethink.harnesses.logs import fields
from bethink.harnesses.logs.calls import tool_result, tool_use
from bethink.harnesses.logs.events import Called, ContextAdded, Enclosed, Event, Returned, Said
from bethink.harnesses.logs.fields import Json
from bethink.harnesses.logs.markup import INJECTED, split_elements

_SPEAKERS: dict[str, Role] = {"user": "owner", "assistant": "assistant", "other": "other"}
_ROLES = (*_SPEAKERS, "tool", "function", "system", "developer")
_WORDS = ("text", "input_text", "output_text", "refusal")
_ATTACHMENTS = ("document", "file", "input_file", "search_result", "container_upload")
# Blocks and items that hold no words to keep, and none from outside.
_PASSED_OVER = (
    *("thinking", "redacted_thinking", "reasoning", "compaction", "item_reference"),
    *("image", "image_url", "input_image", "audio", "input_audio", "output_audio"),
    *("mcp_approval_request", "mcp_approval_response"),
)
_WEB_CITATIONS = ("url_citation", "web_search_result_location")
_UNNAMED_TOOL = "an unnamed tool"


@dataclass(frozen=True, slots=True)
class Part:
    """What a message says, or one call or result in it."""

    place: int  # of its message
    events: list[Event]
    digest: str  # of its content; empty if it has only labels to tell
    is_speech: bool
    ref: str
    time: float | None
    labels: Labels


def parts_of(messages: Sequence[Json], *, from_owner: bool) -> list[Part]:
    """Unless they are `from_owner`, a `user` is another person, and no stated time counts."""
    parts = []
    for place, message in enumerate(messages):
        try:
            time, labels, groups = _time(message), _labels(message), list(_groups(message, from_owner))
        except InvalidRequestError as error:
            raise InvalidRequestError(f"messages[{place}]: {error}") from None
        for events in groups:
            digest, ref = _digest(events), fields.name(message.get("id"))
            is_speech = bool(digest) and isinstance(events[0], Said)
            parts.append(Part(place, events, digest, is_speech, ref, time if from_owner else None, labels))
    return parts


def _time(message: Json) -> float | None:
    time = fields.moment(message.get("time"))
    if time is None and "time" in message:
        raise InvalidRequestError(f"time must be in ISO 8601 or seconds since 1970, not {message['time']!r:.80}")
    return time


def _labels(message: Json) -> Labels:
    if not isinstance(untrusted := message.get("untrusted", False), bool):
        raise InvalidRequestError(f"untrusted must be true or false, not {untrusted!r:.80}")
    return Labels(Sensitivity.parse(message.get("class", UNLABELLED.sensitivity)), untrusted)


def _groups(message: Json, from_owner: bool) -> Iterator[list[Event]]:
    role, kind, content = message.get("role"), fields.text(message.get("type")), message.get("content")
    if (role is None and kind not in ("", "message") and content is None) or kind in _PASSED_OVER:
        yield from ([event] for event in _item(kind, message))
        return
    if role not in _ROLES:
        raise InvalidRequestError(f"role must be one of {', '.join(_ROLES)}, not {role!r:.80}")
    if role in ("tool", "function"):
        name = fields.text(message.get("name"))
        text = json.dumps(content) if isinstance(content, dict) else fields.text_in(content)
        failed = message.get("is_error") is True
        yield [Returned(fields.name(message.get("tool_call_id")) or name, text, failed, name or _UNNAMED_TOOL)]
        return
    _require_readable(message)
    if role in ("system", "developer"):
        yield [ContextAdded(fields.text_in(content))]
        return
    speaker, who = _SPEAKERS[role], fields.name(message.get("name")).strip() or None
    if speaker == "owner" and not from_owner:
        speaker, who = "other", who or "a user"
    if speaker != "assistant" and content is None:
        raise InvalidRequestError("it has no content")
    yield from ([each] for each in _cited(message))
    spoken = fields.texts([message.get("refusal"), fields.table(message.get("audio")).get("transcript")])
    yield from _content([*fields.blocks(content), *fields.blocks(spoken)], speaker, who)
    for call in message.get("tool_calls", ()):
        yield [_function(fields.table(call.get("function") or call.get("custom")) or call, fields.name(call.get("id")))]
    if call := fields.table(message.get("function_call")):
        yield [_function(call, fields.text(call.get("name")))]


def _require_readable(message: Json) -> None:
    """Words or calls in a place where none are looked for would be lost without a sign."""
    content, calls = message.get("content"), message.get("tool_calls", [])
    if not isinstance(content, str | list | None):
        raise InvalidRequestError(f"content must be text or a list of blocks, not {type(content).__name__}")
    if content is None and (misplaced := sorted(message.keys() & {"text", "parts"})):
        raise InvalidRequestError(f"its words belong in content, not in {misplaced[0]}")
    for block in fields.items(content):
        if not isinstance(block.get("text", "") if isinstance(block, dict) else block, str):
            raise InvalidRequestError("a block of content must be text, or an object whose text is a string")
    if not isinstance(calls, list) or not all(isinstance(each, dict) for each in calls):
        raise InvalidRequestError("tool_calls must be a list of objects")


def _content(blocks: list[Json], speaker: Role, who: str | None) -> Iterator[list[Event]]:
    """Words that follow each other are one turn, with the attachments among them."""
    words: list[str] = []
    enclosed: list[Event] = []

    def turn() -> Iterator[list[Event]]:
        if words or enclosed:
            yield [Said(speaker, "\n".join(words), who), *enclosed]
        words.clear()
        enclosed.clear()

    for block in blocks:
        kind = fields.text(block.get("type")) or "text" * ("text" in block)
        if kind in _WORDS:
            yield from ([each] for each in _cited(block))
            words += fields.texts(block.get("text") or block.get("refusal"))
        elif kind in _ATTACHMENTS:
            enclosed.append(Enclosed("attachment", _attached_text(block)))
        elif kind not in _PASSED_OVER:
            yield from turn()
            yield [_block(kind, block)]
    yield from turn()


def _block(kind: str, block: Json) -> Event:
    if kind.endswith("tool_use"):
        return _of_server(tool_use(block), block.get("server_name"))
    if kind.endswith("tool_result"):
        return replace(tool_result(block), tool=kind.removesuffix("tool_result").rstrip("_") or _UNNAMED_TOOL)
    return _unknown()


def _item(kind: str, item: Json) -> Iterator[Event]:
    """One of the Responses API's that is no message."""
    call_id = fields.name(item.get("call_id") or item.get("id"))
    if kind in ("function_call", "custom_tool_call", "mcp_call"):
        yield _of_server(_function(item, call_id), item.get("server_label"))
    elif kind.endswith("_call"):
        arguments = fields.table(item.get("action") or item.get("operation"))
        arguments |= {key: item[key] for key in ("queries", "code") if key in item}
        yield Called(kind.removesuffix("_call"), arguments, call_id)
    elif kind.endswith("_call_output"):
        tool = _UNNAMED_TOOL if kind.startswith(("function", "custom")) else kind.removesuffix("_call_output")
        yield Returned(call_id, fields.text_in(item.get("output")), item.get("status") == "failed", tool)
    elif kind not in (*_PASSED_OVER, "mcp_list_tools"):
        yield _unknown()


def _function(call: Json, call_id: str) -> Called:
    arguments = call.get("arguments", call.get("input", call.get("args")))
    return Called(fields.text(call.get("name")), fields.arguments(arguments), call_id)


def _of_server(call: Called, server: object) -> Called:
    return replace(call, tool=f"mcp__{server}__{call.tool}") if server else call


def _attached_text(block: Json) -> str:
    """Of a PDF or an uploaded file, only the name."""
    source = fields.table(block.get("source"))
    text = source.get("data") if source.get("type") == "text" else fields.text_in((source or block).get("content"))
    name = block.get("title") or block.get("filename") or fields.table(block.get("file")).get("filename")
    return "\n".join(fields.texts([name, text]))


def _cited(words: Json) -> Iterator[Event]:
    """The provider may have searched without a call, or the call may be outside the window that is sent."""
    marks = map(fields.table, (*fields.items(words.get("annotations")), *fields.items(words.get("citations"))))
    kinds = {fields.text(each.get("type")) for each in marks}
    if kinds.intersection(_WEB_CITATIONS):
        yield ContextAdded(outside="cited web pages", sources=("tool:web_search",))
    if kinds.difference(_WEB_CITATIONS):
        yield ContextAdded(outside="cited documents")


def _unknown() -> Event:
    """Providers keep adding kinds, and most bring something in."""
    return ContextAdded(outside="was given content of a kind that bethink does not know")


def _digest(events: list[Event]) -> str:
    """The same in every shape of a message, and with or without what bethink added to it."""
    match events:
        case [Said() as said, *enclosed]:
            words = " ".join(split_elements(said.text, INJECTED)[0].split())
            attached = [each.text for each in enclosed if isinstance(each, Enclosed)]
            return fields.digest(said.role, said.who or "", words, *attached) if words or attached else ""
        case [Called() as call]:
            return fields.digest("call", call.call_id, call.tool, json.dumps(call.arguments, sort_keys=True))
        case [Returned() as result]:
            return fields.digest("result", result.call_id, result.text)
    return ""
