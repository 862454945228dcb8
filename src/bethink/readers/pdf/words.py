"""The words on a page, from PDFium's characters."""

from __future__ import annotations

import functools
import re
import sys
import unicodedata
from collections import Counter
from contextlib import closing
from itertools import groupby

import pypdfium2
import pypdfium2.raw as pdfium

from bethink.readers.pdf.lines import LINE_END_HYPHEN, RIGHT_TO_LEFT, Piece

_WORD = re.compile(rf"[^\s\0{LINE_END_HYPHEN}][^\s{LINE_END_HYPHEN}]*+{LINE_END_HYPHEN}?")
# TeX's bitmap fonts do not say what their glyphs are, but keep their ligatures at known codes.
_TEX_LIGATURES = dict(zip((11, 12, 14, 15, 27, 28, 29, 30, 31), "ﬀﬁﬃﬄﬀﬁﬂﬃﬄ", strict=True))
_DIRECTION_SAMPLES = 40

Box = tuple[float, float, float, float]  # left, bottom, right, top


def page_words(page: pypdfium2.PdfPage) -> list[Piece]:
    """PDFium sorts what stands side by side on the screen, so the page is first turned until its lines lie flat."""
    page.set_rotation(0)
    with closing(page.get_textpage()) as text_page:
        text = _PageText(text_page)
        if text.direction == "across":
            return text.words()
    page.set_rotation(90 if text.direction == "up" else 270)
    with closing(page.get_textpage()) as text_page:
        return _PageText(text_page).words()


class _PageText:
    def __init__(self, text_page: pypdfium2.PdfTextPage) -> None:
        self._page = text_page.raw
        self._rectangle = pdfium.FS_RECTF()
        self._text = "".join(map(self._character, range(text_page.count_chars())))
        self.direction = self._direction()

    def words(self) -> list[Piece]:
        words = []
        for match in _WORD.finditer(self._text):
            start, end = match.span()
            text = self._right_to_left_word(start, end) if RIGHT_TO_LEFT.search(match[0]) else match[0]
            first, last = self._turned(self._box(start)), self._turned(self._box(end - 1))
            if text[-1:].isdigit() and last[1] - first[1] > 0.2 * (first[3] - first[1]) > 0:
                text = self._with_mark_set_apart(text, end, (first[1] + last[1]) / 2)
            bottom, top = min(first[1], last[1]), max(first[3], last[3])
            left, right = min(first[0], last[0]), max(first[2], last[2])
            spaced = self._text[start - 1] not in "\r\n"
            if text := text.replace("\0", ""):
                words.append(Piece(text, left, right, -(bottom + top) / 2, max(top - bottom, 1.0), spaced))
        return words

    def _with_mark_set_apart(self, word: str, end: int, baseline: float) -> str:
        """A raised number that refers to a note is no part of the word or figure before it."""
        cut = len(word)
        while cut > 1 and word[cut - 1] in "0123456789," and self._turned(self._box(end - 1))[1] > baseline:
            cut, end = cut - 1, end - 1
        return f"{word[:cut]} {word[cut:]}".strip()

    def _character(self, index: int) -> str:
        """NUL for a glyph whose meaning the file does not give."""
        code = pdfium.FPDFText_GetUnicode(self._page, index)
        if 32 <= code < 127 or code in (9, 10, 13):
            return chr(code)
        if pdfium.FPDFText_IsHyphen(self._page, index) == 1:
            return LINE_END_HYPHEN
        if pdfium.FPDFText_HasUnicodeMapError(self._page, index) == 1:
            return _TEX_LIGATURES.get(code, chr(code) if 0xC0 <= code <= 0xFF else "\0")
        return chr(code) if 0xA0 <= code <= sys.maxunicode else "\0"

    def _box(self, index: int) -> Box:
        box = self._rectangle
        pdfium.FPDFText_GetLooseCharBox(self._page, index, box)
        return box.left, box.bottom, box.right, box.top

    def _direction(self) -> str:
        """The way that most letters follow each other: "down" is vertical writing, or a page lying on its side."""
        pairs = [match.start() for match in re.finditer(r"\w(?=\w|\r\n\w\r)", self._text)]
        votes = Counter({"across": 0.5})
        for index in pairs[:: len(pairs) // _DIRECTION_SAMPLES + 1]:
            this, following = self._box(index), self._box(index + (3 if self._text[index + 1] == "\r" else 1))
            across, up = following[0] - this[0], following[1] - this[1]
            is_digit = self._text[index].isdigit()  # a column of figures is no vertical writing
            votes["across" if abs(across) >= abs(up) or is_digit else "up" if up > 0 else "down"] += 1
        return votes.most_common(1)[0][0]

    def _turned(self, box: Box) -> Box:
        left, bottom, right, top = box
        if self.direction == "down":
            return -top, left, -bottom, right
        return (bottom, -right, top, -left) if self.direction == "up" else box

    def _right_to_left_word(self, start: int, end: int) -> str:
        """PDFium reverses such text letter by letter, which is wrong within a glyph that stands for several."""
        glyphs = []
        for _, indexes in groupby(range(start, end), self._box):
            glyph = "".join(self._text[index] for index in indexes)
            backwards = RIGHT_TO_LEFT.match(glyph) and glyph not in _ligatures()
            glyphs.append(glyph[::-1] if backwards else glyph)
        # A spacing accent has no place in these scripts: it is the number of a vowel's glyph, taken for a character.
        return "".join(letter for letter in "".join(glyphs) if unicodedata.category(letter) != "Sk")


@functools.cache
def _ligatures() -> frozenset[str]:
    """Those that have a character of their own, which PDFium spells out after reversing, and so correctly."""
    return frozenset(unicodedata.normalize("NFKC", chr(code)).strip() for code in range(0xFB1D, 0xFEFD))
