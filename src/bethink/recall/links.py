"""Finds in a passage's text what ties it to others: links, and names specific enough to mean one thing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

_WIKI_LINK = re.compile(r"\[\[([^\[\]|#\n]{1,200})(?:#([^\[\]|\n]{0,200}))?(?:\|[^\[\]\n]{0,200})?\]\]")
_MARKDOWN_LINK = re.compile(r"\]\((?:<([^<>\n]{1,400})>|([^()\s]{1,400}))(?: \"[^\"\n]{0,200}\")?\)")
_IDENTIFIER = re.compile(r"(?<![\w./-])\w[\w./-]{2,200}\w")
_HAS_STRUCTURE = re.compile(r"[^\W\d_][_/]\w|[a-z][A-Z]|[A-Za-z]-?\d\d|\w\w\.[a-z]{2}")
# A capital at the start of a sentence says nothing, so a name must follow a word in lower case.
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,40}\b(?: [A-Z][a-z]{2,40}\b){0,2}|\b[A-Z]{3,12}\b")


class Link(NamedTuple):
    target: str  # a page's name, or a path from the linking file
    heading: str
    is_wiki: bool


def links_in(text: str) -> Iterator[Link]:
    for match in _WIKI_LINK.finditer(text):
        yield Link(match[1].strip().removesuffix("\\"), match[2] or "", True)
    for match in _MARKDOWN_LINK.finditer(text):
        target, _, heading = (match[1] or match[2]).partition("#")
        if target and ":" not in target:
            yield Link(unquote(target), unquote(heading), False)


def names_in(text: str) -> list[str]:
    """Identifiers, paths and proper names, each once."""
    identifiers = [word for word in _IDENTIFIER.findall(text) if _HAS_STRUCTURE.search(word)]
    return list(dict.fromkeys([*identifiers, *_NAME.findall(text)]))


def slug(heading: str) -> str:
    """Equal for a heading and for any link's way of writing it."""
    return re.sub(r"[\W_]+", "", heading.casefold())
