"""Forms of call that several formats have."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from bethink.harnesses.logs import Values, fields
from bethink.harnesses.logs.events import Called, Question, Returned
from bethink.harnesses.logs.fields import Json


def tool_use(block: Json, *, indexed: bool = True) -> Called:
    """A call in the form of Anthropic's API."""
    tool, call_id = fields.text(block.get("name")), fields.name(block.get("id"))
    return Called(tool, fields.arguments(block.get("input")), call_id, indexed=indexed)


def tool_result(block: Json) -> Returned:
    call_id = fields.name(block.get("tool_use_id"))
    return Returned(call_id, fields.text_in(block.get("content")), block.get("is_error") is True)


def plan_file(place: re.Pattern[str], key: str = "file_path") -> Callable[[Values], str]:
    """What a call writes, if its file is in the place where the harness keeps plans."""
    return lambda given: fields.text(given.get("content")) if place.search(fields.text(given.get(key))[-1000:]) else ""


def questions(arguments: Values, key: str, *added: str) -> Iterator[Question]:
    """An answer names its question by the field `key`. `added` are the options that the harness offers by itself."""
    # The answers and notes that a call came with may be handed back, unless the owner's replace them.
    is_prefilled = arguments.get("answers") or arguments.get("annotations")
    for asked in map(fields.table, fields.items(arguments.get("questions"))):
        text, offered = fields.text(asked.get("question")), fields.items(asked.get("options"))
        labels = [fields.text(fields.table(option).get("label")) or fields.text(option) for option in offered]
        options = [*labels, *added] if labels and all(labels) and not is_prefilled else None
        is_secret = bool(asked.get("isSecret") or asked.get("is_secret"))
        yield Question(fields.name(asked.get(key)), text, options, bool(asked.get("multiSelect")), is_secret)
