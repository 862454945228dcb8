"""HTML: the text that a browser would show, without scripts and styles."""

from __future__ import annotations

import re
from dataclasses import dataclass
from html import unescape
from html.parser import HTMLParser

from bethink.config import LimitsConfig
from bethink.readers.decoding import DecodedText, decode
from bethink.readers.document import Document
from bethink.readers.extraction import CELL, LINE, PARAGRAPH, SPACE, Extraction
from bethink.readers.inline import is_exponent, link_suffix
from bethink.readers.metadata import clean_name, parse_date

_UNSEEN = frozenset({"script", "style", "template", "rt", "rp", "annotation", "annotation-xml"})
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_GAPS = {
    **dict.fromkeys(("p", "div", "pre", "blockquote", "ul", "ol", "dl", "table", "hr", "figure", "form"), PARAGRAPH),
    **dict.fromkeys(("article", "section", "main", "nav", "aside", "header", "footer", "address"), PARAGRAPH),
    **dict.fromkeys(("body", "title", "details", "fieldset", "center", "dialog", "li", "tr"), PARAGRAPH),
    **dict.fromkeys(("br", "dt", "dd", "caption", "figcaption", "summary", "legend", "option"), LINE),
    **dict.fromkeys(("td", "th"), CELL),
    **dict.fromkeys(("img", "input", "button", "label", "select", "textarea", "svg", "text", "desc"), SPACE),
}
# In MathML, what stands before each part of a formula.
_OPERATORS = {
    "mfrac": ("", "/"),
    "msup": ("", "^"),
    "msub": ("", "_"),
    "msubsup": ("", "_", "^"),
    "mroot": ("", "^(1/"),
}
_OPERATORS |= {"mover": ("", "^"), "munder": ("", "_"), "munderover": ("", "_", "^")}
_ATOMS = ("mi", "mn", "mo", "mtext")
_DATE_NAMES = ("article:published_time", "date", "dc.date", "dcterms.date", "dcterms.created")

# The parser is given NUL, which decoded text never holds, for "&": it then leaves references, and lengths, alone.
_AMPERSAND = "\0"
_REFERENCE = r"(?P<reference>\0(?:#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,8}|[a-zA-Z][a-zA-Z0-9]{0,31})?;?)"
_FLOWING = re.compile(rf"{_REFERENCE}|(?P<space>\s++)|[^\s\0]++(?:\s[^\s\0]++)*+")
_PREFORMATTED = re.compile(rf"{_REFERENCE}|[^\0]++")


def parse(data: bytes, limits: LimitsConfig) -> Document:
    file = decode(data, "web")
    page = _Page(file)
    page.feed(file.text.replace("&", _AMPERSAND))
    page.close()
    document = page.out.document(page.title, parse_date(page.date))
    document.title = document.title or next((block.name for block in document.blocks if block.level == 1), None)
    return document


@dataclass
class _Part:
    tag: str
    closing: str
    children: int = 0


class _Page(HTMLParser):
    """The standard library's parser is used because it is the one that tells where each piece of text stands."""

    def __init__(self, file: DecodedText) -> None:
        super().__init__()
        self.out = Extraction(file)
        self._text = file.text
        self.title: str | None = None
        self.date: str | None = None
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", file.text))]
        self._open = dict.fromkeys((*_UNSEEN, "pre", "svg", "td", "th"), 0)  # how many of each we are inside
        self._title_start: int | None = None
        self._in_permalink = False
        self._link: tuple[int, str] | None = None  # where its words start, and its address
        self._is_raised = False  # the next text is the start of a superscript
        self._formula: list[_Part] = []  # the elements of MathML that we are inside

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._gap_at(tag)
        if tag in self._open:
            self._open[tag] += 1
        if self._is_unseen():
            return
        if tag in _HEADINGS:
            self.out.begin_heading(_HEADINGS[tag])
        elif tag == "title" and not self._open["svg"]:
            self._title_start = self.out.length
        elif tag == "math" or self._formula:
            self._begin_formula_part(tag)
        elif tag == "table":
            self.out.begin_table()
        elif tag == "tr":
            self.out.end_row()
        elif tag == "sup":
            self._is_raised = True
        elif tag in ("a", "img", "meta"):
            self._read_attributes(tag, {name: unescape((text or "").replace(_AMPERSAND, "&")) for name, text in attrs})

    def _begin_formula_part(self, tag: str) -> None:
        opening, closing = ("√(", ")") if tag == "msqrt" else ("", ")" * (tag == "mroot"))
        if self._formula and (operators := _OPERATORS.get((parent := self._formula[-1]).tag)):
            if tag not in _ATOMS:
                opening, closing = f"({opening}", f"{closing})"
            opening = "".join(operators[parent.children : parent.children + 1]) + opening
            parent.children += 1
        self._add_at_tag(opening)
        self._formula.append(_Part(tag, closing))

    def _add_at_tag(self, text: str) -> None:
        start = self._offset()
        self.out.add(text, start, max(self._text.find(">", start, start + 2000), start) + 1)

    def _read_attributes(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "a":
            self._in_permalink = attributes.get("href", "").startswith("#")
            self._link = self.out.length, attributes.get("href", "")
        elif tag == "img":
            start = self._offset()
            self.out.add(
                " ".join(attributes.get("alt", "").split()), start, start + len(self.get_starttag_text() or "")
            )
            self.out.gap(SPACE)
        elif (attributes.get("name") or attributes.get("property", "")).lower() in _DATE_NAMES:
            self.date = self.date or attributes.get("content")

    def handle_endtag(self, tag: str) -> None:
        if self._open.get(tag):
            self._open[tag] -= 1
        if tag in _HEADINGS:
            self.out.end_heading()
        elif tag == "title" and self._title_start is not None:
            self.title = self.title or clean_name(self.out.text_from(self._title_start))
            self._title_start = None
        elif tag == "a":
            if self._link and self.out.length > self._link[0] and not self._is_unseen():
                self._add_at_tag(link_suffix(self.out.text_from(self._link[0]), self._link[1]))
            self._in_permalink, self._link = False, None
        elif tag == "math":
            self._formula.clear()
        elif self._formula and self._formula[-1].tag == tag and not self._is_unseen():
            self._add_at_tag(self._formula.pop().closing)
        elif tag == "sup":
            self._is_raised = False
        elif tag == "ruby":  # the end tags of its parts are optional
            self._open.update(rt=0, rp=0)
        elif tag == "table":
            self._open.update(td=0, th=0)
            self.out.end_table()
        self._gap_at(tag)

    def handle_data(self, data: str) -> None:
        if self._is_unseen() or (self._in_permalink and data in ("¶", "#", "§", "🔗")):
            return
        if self._formula and data.isspace():
            return
        offset = self._offset()
        if self._is_raised and not self._in_permalink and is_exponent(unescape(data.replace(_AMPERSAND, "&"))):
            self.out.add("^", offset, offset + 1)
        self._is_raised = False
        for piece in (_PREFORMATTED if self._open["pre"] else _FLOWING).finditer(data):
            text = piece[0]
            if piece.lastgroup == "reference":
                text = unescape("&" + text[1:]).replace("\xad", "")
            if piece.lastgroup and text.isspace():
                self.out.gap(SPACE)
            else:
                text = text if self._open["pre"] else text.replace("\n", " ").replace("\xa0", " ")
                self.out.add(text, offset + piece.start(), offset + piece.end())

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """To a browser `<![…>` is a comment; some releases of the base class raise on it."""
        return self.parse_bogus_comment(i)

    def _gap_at(self, tag: str) -> None:
        if (gap := _GAPS.get(tag)) and not self._is_unseen():
            # Word processors wrap each cell's text in a paragraph, which must not take the row apart.
            in_cell = tag in ("p", "div") and (self._open["td"] or self._open["th"])
            self.out.gap(SPACE if in_cell else gap)

    def _is_unseen(self) -> bool:
        return any(map(self._open.get, _UNSEEN))

    def _offset(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column
