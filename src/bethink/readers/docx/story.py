"""A story, in Word's terms, is one flow of paragraphs: the body, a note, a header or a text box."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from bethink.readers.document import Block
from bethink.readers.docx.package import Element, attribute, local_name
from bethink.readers.docx.styles import Styles
from bethink.readers.outline import MAX_HEADING_CHARACTERS

Notes = dict[tuple[str, str | None], str]  # by the name of the element that refers to one, and its id

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Tracked deletions, properties, and the reading aids above Japanese characters.
_NOT_SHOWN = frozenset({"del", "moveFrom", "pPr", "rPr", "sdtPr", "rt"})


class Story:
    def __init__(self, styles: Styles, notes: Notes) -> None:
        self._styles, self._notes = styles, notes
        self._paragraphs = 0
        self._unfinished = ""  # of a paragraph whose end was deleted, so that the next one goes on from it
        self._asides: list[str] = []  # the notes and text boxes of the paragraph or row in hand
        self.title: str | None = None

    def text(self, container: Element) -> str:
        return "\n".join(block.text for block in self.blocks(_outermost(container, "p", "tr")))

    def blocks(self, elements: Iterable[Element]) -> Iterator[Block]:
        """A block for each paragraph or table row, followed by what is anchored in it."""
        for element in elements:
            number, level = self._paragraphs + 1, 0
            if local_name(element) == "tr":
                text = self._row(element)
            elif (text := self._paragraph(element)) and len(text) <= MAX_HEADING_CHARACTERS:
                level = self._styles.level(element)
                if self.title is None and self._styles.is_title(element):
                    self.title = text
            if text:
                yield Block(text, level, paragraph=number)
            yield from (Block(aside, paragraph=number) for aside in self._asides if aside)
            self._asides.clear()
        if self._unfinished.strip():
            yield Block(self._unfinished.strip(), paragraph=self._paragraphs)

    def _row(self, row: Element) -> str:
        """A merged cell's text is stored once, so it is read once."""
        if row.find("{*}trPr/{*}del") is not None:
            return ""
        return " | ".join(filter(None, map(self._cell, _outermost(row, "tc"))))

    def _cell(self, cell: Element) -> str:
        parts = _outermost(cell, "p", "tr")
        texts = [self._row(part) if local_name(part) == "tr" else self._paragraph(part) for part in parts]
        texts.append(self._unfinished.strip())
        self._unfinished = ""
        return "\n".join(filter(None, texts))

    def _paragraph(self, paragraph: Element) -> str:
        text, self._unfinished = self._unfinished + "".join(self._runs(paragraph)), ""
        mark = paragraph.find("{*}pPr/{*}rPr")
        if mark is not None and any(local_name(change) in ("del", "moveFrom") for change in mark):
            self._unfinished = text
            return ""
        self._paragraphs += 1
        return text.strip()

    def _runs(self, parent: Element) -> Iterator[str]:
        for element in _children(parent):
            name = local_name(element)
            if name == "t":
                yield element.text or ""
            elif name in _CHARACTERS:
                yield _CHARACTERS[name]
            elif name == "txbxContent":
                self._asides.append(Story(self._styles, self._notes).text(element))
            elif name.endswith("Reference"):
                self._asides.append(self._notes.pop((name, attribute(element, "id")), ""))
            elif name not in _NOT_SHOWN:
                yield from self._runs(element)


def _children(parent: Element) -> Iterator[Element]:
    """Word writes a drawing twice, for new readers and for old ones. One form is enough."""
    for child in parent.iterchildren("{*}*"):
        if local_name(child) != "AlternateContent":
            yield child
        elif forms := [form for form in child if form.find(".//{*}t") is not None]:
            yield forms[0]


def _outermost(parent: Element, *names: str) -> Iterator[Element]:
    for child in _children(parent):
        if local_name(child) in names:
            yield child
        elif local_name(child) not in _NOT_SHOWN:
            yield from _outermost(child, *names)


def flow(elements: Iterable[Element]) -> Iterator[Element]:
    """The paragraphs and rows among elements that may also be alternative forms of them."""
    for element in elements:
        if local_name(element) != "AlternateContent":
            yield element
        elif len(element):
            yield from _outermost(element[0], "p", "tr")
