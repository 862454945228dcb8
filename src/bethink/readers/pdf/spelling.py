"""Undoes what typesetting does to words: hyphens, ligatures, shaped letters and loose accents."""

from __future__ import annotations

import re
import unicodedata

from bethink.readers.document import Block
from bethink.readers.pdf.lines import LINE_END_HYPHEN

_SHAPED = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2e80-\u2fdf]+")  # the last are radicals, drawn for Han characters
_ACCENTS = {"¨": "\u0308", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "ˇ": "\u030c", "˚": "\u030a", "¸": "\u0327"}
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([a-zA-Zı])")
_WORD = re.compile(r"\w++(?:-\w++)*+")
_BROKEN_WORD = re.compile(rf"(?<!\w)(\w*+){LINE_END_HYPHEN}(?=(\w*+))")
_INVISIBLE = re.compile("[\xad\ue000-\uf8ff\uffff]")


def mend_spelling(blocks: list[Block]) -> None:
    for block in blocks:
        block.text = _plain_letters(block.text)
    vocabulary = {word for block in blocks for word in _WORD.findall(_whole_words(block.text).lower())}

    def mend(match: re.Match[str]) -> str:
        return match[1] + ("-" if _keeps_hyphen(match[1], match[2], vocabulary) else "")

    for block in blocks:
        block.text = re.sub(LINE_END_HYPHEN, "", _BROKEN_WORD.sub(mend, block.text))


def _plain_letters(text: str) -> str:
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # PDFium gives pairs as two characters
    text = _SHAPED.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return _INVISIBLE.sub("", _LOOSE_ACCENT.sub(_accented, text))


def _accented(match: re.Match[str]) -> str:
    letter = unicodedata.normalize("NFC", match[2].replace("ı", "i") + _ACCENTS[match[1]])
    is_apostrophe = match[1] == "´" and match[2].lower() not in "aeiouyı"
    return letter if len(letter) == 1 and not is_apostrophe else match[0]


def _whole_words(text: str) -> str:
    return re.sub(rf"(?<!\w)\w*+(?:{LINE_END_HYPHEN}\w*+)++", " ", text)


def _keeps_hyphen(before: str, after: str, vocabulary: set[str]) -> bool:
    """Whether it is "well-known" rather than "hyphen-ation", going by how the document spells words elsewhere."""
    if not (before[-1:].isalpha() and after[:1].isalpha()) or before[-1].isupper() != after[0].isupper():
        return not (len(before) == 1 and before.isupper() and after.islower())
    before, after = before.lower(), after.lower()
    if before + after in vocabulary:
        return False
    both_words = min(len(before), len(after)) > 3 and before in vocabulary and after in vocabulary
    return both_words or f"{before}-{after}" in vocabulary
