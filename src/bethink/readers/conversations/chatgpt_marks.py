"""The marks in ChatGPT's replies: runs between private-use characters, and older kinds in brackets."""

from __future__ import annotations

import json
import re

from bethink.harnesses.logs import fields

_ANY = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]|【[^【】†]{0,20}†[^【】]{0,200}】")
_WITH_PARTS = re.compile("( ?)\ue200([^\ue200\ue201]*)\ue201")
_COPIED_CITATION = re.compile(r" ?:contentReference\[oaicite:\d+\]\{index=\d+\}")
_RESULT_ID = re.compile(r"turn\d+[a-z]+\d+")


def without_marks(text: str) -> str:
    return _ANY.sub("", text)


def as_shown(text: str) -> str:
    """A mark that stands for a name or a link becomes its words. Citations and widgets are left out."""
    text = _WITH_PARTS.sub(lambda mark: mark[1] + words if (words := _words(mark[2])) else "", text)
    return _COPIED_CITATION.sub("", without_marks(text))


def _words(mark: str) -> str:
    kind, *parts = mark.split("\ue202")
    if not parts:
        return ""
    if kind.endswith("entity") or kind == "product":
        return _name(parts[0])
    if kind in ("url", "link", "link_title", "video"):
        label, *addresses = [part for part in parts if not _RESULT_ID.fullmatch(part)] or [""]
        return f"{label} ({addresses[0]})" if addresses and addresses[0] != label else label
    return ""


def _name(source: str) -> str:
    """An entity is its kind, its name, and what tells it from others of that name."""
    try:
        entity = json.loads(source, strict=False)
    except (ValueError, RecursionError):
        entity = re.findall(r'"([^"]*)"', source)
    names = fields.items(entity)[:2]
    return fields.name(names[-1] if names else fields.table(entity).get("name"))
