"""Which paragraphs are headings."""

from __future__ import annotations

import re
from collections.abc import Iterable

from bethink.readers.package import Element, attribute

_HEADING_NAME = re.compile(r"heading ?([1-9])")
_MAX_INHERITANCE = 20


class Styles:
    """Goes by a style's name, which Word keeps in English; its id is in the author's language."""

    def __init__(self, styles: Iterable[Element]) -> None:
        self._names: dict[str, str] = {}
        self._parents: dict[str, str] = {}
        self._levels: dict[str, int | None] = {}
        for style in styles:
            key = attribute(style, "styleId") or ""
            self._names[key] = (attribute(style.find("{*}name"), "val") or key).lower()
            self._parents[key] = attribute(style.find("{*}basedOn"), "val") or ""
            self._levels[key] = _outline_level(style)

    def is_title(self, paragraph: Element) -> bool:
        return self._name(_style_of(paragraph)) == "title"

    def level(self, paragraph: Element) -> int:
        """From 1 for a heading, or else 0."""
        if (level := _outline_level(paragraph)) is not None:
            return level
        key = _style_of(paragraph)
        for _ in range(_MAX_INHERITANCE):
            if not key:
                break
            if match := _HEADING_NAME.fullmatch(self._name(key)):
                return int(match[1])
            if (level := self._levels.get(key)) is not None:
                return level
            key = self._parents.get(key, "")
        return 0

    def _name(self, key: str) -> str:
        return self._names.get(key) or key.lower()


def _style_of(paragraph: Element) -> str:
    return attribute(paragraph.find("{*}pPr/{*}pStyle"), "val") or ""


def _outline_level(element: Element) -> int | None:
    value = attribute(element.find("{*}pPr/{*}outlineLvl"), "val")
    if value is None:
        return None
    return int(value) + 1 if value in tuple("012345678") else 0
