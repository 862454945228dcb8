"""OpenDocument text, as it reads with all tracked changes accepted."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from bethink.config import LimitsConfig
from bethink.core.errors import UnreadableFileError
from bethink.readers.document import Block, Document
from bethink.readers.extraction import CELL
from bethink.readers.metadata import stated_title
from bethink.readers.package import Element, attribute, local_name, opened

_UNSEEN = frozenset({"tracked-changes", "note-citation", "binary-data", "ruby-text"})
_ASIDES = {"note": "Note: ", "annotation": "Comment: ", "text-box": "", "custom-shape": ""}
_GAPS = {"s": " ", "tab": "\t", "line-break": "\n"}
_SPACES = re.compile(r"[ \t\r\n]+")


def parse(data: bytes, limits: LimitsConfig) -> Document:
    with opened(data, limits, "OpenDocument text") as package:
        package.refuse_if_locked()
        if "content.xml" not in package:
            raise UnreadableFileError("it is a zip file, but no OpenDocument text")
        blocks = list(_Body().blocks(package.elements("content.xml", "h", "p", "table", "tracked-changes")))
        titles = [title.text for title in package.elements("meta.xml", "title")]
        return Document(blocks, title=stated_title(next(iter(titles), None)))


class _Body:
    def __init__(self) -> None:
        self._paragraphs = 0

    def blocks(self, elements: Iterable[Element]) -> Iterator[Block]:
        for element in elements:
            name = local_name(element)
            if name in ("h", "p"):
                yield from self._paragraph(element)
            elif name == "table":
                yield from self._table(element)
            elif name not in _UNSEEN:
                yield from self.blocks(element.iterchildren("{*}*"))

    def _paragraph(self, element: Element) -> Iterator[Block]:
        self._paragraphs += 1
        asides: list[str] = []
        text, level = "".join(_inline(element, asides)).strip(), attribute(element, "outline-level") or "1"
        is_heading = local_name(element) == "h" and text
        yield Block(text, (int(level) if level.isdecimal() else 1) if is_heading else 0, paragraph=self._paragraphs)
        yield from (Block(aside, paragraph=self._paragraphs) for aside in asides)

    def _table(self, table: Element) -> Iterator[Block]:
        header = None
        for row in table.iter("{*}table-row"):
            if next(row.iterancestors("{*}table")) is table:
                first = self._paragraphs + 1
                cells = [_joined(self.blocks([cell])) for cell in row.iterchildren("{*}table-cell")]
                if any(cells):
                    yield Block(CELL.join(cells), paragraph=first, columns=header)
                    header = header or CELL.join(cells)


def _joined(blocks: Iterable[Block]) -> str:
    return " ".join(block.text for block in blocks if block.text)


def _inline(element: Element, asides: list[str]) -> Iterator[str]:
    yield _SPACES.sub(" ", element.text or "")
    for child in element.iterchildren("{*}*"):
        name = local_name(child)
        if name in _ASIDES:
            if text := _joined(_Body().blocks([child])):
                asides.append(_ASIDES[name] + text)
        elif name in _GAPS:
            yield _GAPS[name]
        elif name in ("p", "title", "desc"):  # of a drawing
            asides.append("".join(_inline(child, asides)))
        elif name not in _UNSEEN:
            yield from _inline(child, asides)
        yield _SPACES.sub(" ", child.tail or "")
