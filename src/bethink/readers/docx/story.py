"""A story, in Word's terms, is one flow of paragraphs: the body, a note, a header or a text box."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from bethink.readers.document import Block
from bethink.readers.docx.equations import equation
from bethink.readers.docx.styles import Styles
from bethink.readers.inline import is_exponent, link_suffix, without_addresses
from bethink.readers.outline import MAX_HEADING_CHARACTERS
from bethink.readers.package import Element, attribute, local_name

Notes = dict[tuple[str, str | None], str]  # by the name of the element that refers to one, and its id

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Tracked deletions, properties, and the reading aids above Japanese characters.
_NOT_SHOWN = frozenset({"del", "moveFrom", "pPr", "rPr", "sdtPr", "rt"})
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"?([^"\s]+)')


class Story:
    def __init__(self, styles: Styles, notes: Notes, addresses: Mapping[str, str]) -> None:
        """`addresses` are those of its links, by their ids."""
        self._styles, self._notes, self._addresses = styles, notes, addresses
        self._fields: list[str] = []  # the instructions of those that are open
        self._table: Element | None = None
        self._columns: str | None = None
        self._paragraphs = 0
        self._unfinished = ""  # of a paragraph whose end was deleted, so that the next one goes on from it
        self._asides: list[str] = []  # the notes and text boxes of the paragraph or row in hand
        self.title: str | None = None

    def text(self, container: Element) -> str:
        return "\n".join(block.text for block in self.blocks(_outermost(container, "p", "tr")))

    def blocks(self, elements: Iterable[Element]) -> Iterator[Block]:
        """A block for each paragraph or table row, followed by what is anchored in it."""
        for element in elements:
            number, level, columns = self._paragraphs + 1, 0, None
            if local_name(element) == "tr":
                text = self._row(element)
                columns = self._columns_above(element, text)
            elif (text := self._paragraph(element)) and len(text) <= MAX_HEADING_CHARACTERS:
                level = self._styles.level(element)
                if self.title is None and self._styles.is_title(element):
                    self.title = text
            if text:
                yield Block(text, level, without_addresses(text) if level else None, paragraph=number, columns=columns)
            yield from (Block(aside, paragraph=number) for aside in self._asides if aside)
            self._asides.clear()
        if self._unfinished.strip():
            yield Block(self._unfinished.strip(), paragraph=self._paragraphs)

    def _columns_above(self, row: Element, text: str) -> str | None:
        """A table's header is its first row of several cells."""
        table = next(row.iterancestors("{*}tbl"), None)
        columns = self._columns if table is self._table else None
        self._table, self._columns = table, columns or (text if " | " in text else None)
        return columns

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
                is_raised = attribute(parent.find("{*}rPr/{*}vertAlign"), "val") == "superscript"
                text = element.text or ""
                yield f"^{text}" if is_raised and is_exponent(text) and not _follows_raised(parent) else text
            elif name in ("oMath", "oMathPara"):
                yield equation(element)
            elif name in ("hyperlink", "fldSimple"):
                yield (words := "".join(self._runs(element)))
                address = self._addresses.get(attribute(element, "id") or "")
                yield link_suffix(words, address or _address_in(attribute(element, "instr") or ""))
            elif name in ("fldChar", "instrText"):
                yield self._field_part(element)
            elif name in _CHARACTERS:
                yield _CHARACTERS[name]
            elif name == "txbxContent":
                self._asides.append(Story(self._styles, self._notes, self._addresses).text(element))
            elif name.endswith("Reference"):
                self._asides.append(self._notes.pop((name, attribute(element, "id")), ""))
            elif name not in _NOT_SHOWN:
                yield from self._runs(element)

    def _field_part(self, element: Element) -> str:
        """Older documents write a link as a field: a start, its instruction, its words and an end."""
        kind = attribute(element, "fldCharType")
        if kind == "begin":
            self._fields.append("")
        elif self._fields and kind == "end":
            return link_suffix("", _address_in(self._fields.pop()))
        elif self._fields and not kind:
            self._fields[-1] += element.text or ""
        return ""


def _address_in(instruction: str) -> str:
    return link[1] if (link := _LINK_FIELD.match(instruction)) else ""


def _follows_raised(run: Element) -> bool:
    """Word may split one superscript into several runs."""
    before = next(run.itersiblings("{*}r", preceding=True), None)
    if before is None or attribute(before.find("{*}rPr/{*}vertAlign"), "val") != "superscript":
        return False
    return is_exponent(before.findtext("{*}t") or "")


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
