"""Leaves out the data that is embedded in text: images in base64, and drawings."""

from __future__ import annotations

import re
import string
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from bethink.readers.document import Block
from bethink.readers.outline import cut_at

_BASE64 = r"[\w+/=%-]"
_DATA_URI = re.compile(
    rf"""data:(?:[\w.+-]++/[\w.+-]++)?(?:;[\w.+=-]++)*?
    (?: ;base64,\s*+{_BASE64}{{24,}}+
        (?:[ \t]*+\n[ \t>]*+(?:{_BASE64}{{40,}}+|{_BASE64}++(?=[)"'>])|{_BASE64}+=$))*+
      | ,(?:<svg(?:(?!<svg).)*?</svg>|%3C[^\s)">]{{24,}}+) )""",
    re.VERBOSE | re.ASCII | re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
_BARE_RUN = re.compile(
    r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{60,}+(?:\n[A-Za-z0-9+/]{60,}+)*+"
    r"(?:\n?[A-Za-z0-9+/]*+={1,2}|\n(?:[A-Za-z0-9+/]{4}){5,}+(?=\n|\Z))?"  # The last line is shorter.
)
_LEAST_BARE_CHARACTERS = 500
_BASE64_AS_A = bytes.maketrans(f"{string.ascii_letters}{string.digits}+/".encode(), b"A" * 64)
_BEFORE_ADDRESS = re.compile(r"""(?:^\[[^\]\n]*\]: *<?|\(<?|(?:src=)?["'])\Z""", re.MULTILINE)
_AFTER_ADDRESS = re.compile(r""">?\)|["'>]?""")

_IS_EXCALIDRAW = re.compile(r"^(?:excalidraw-plugin:|#{1,2} Text Elements *$|```compressed-json)", re.MULTILINE)
_DRAWING = re.compile(
    r"^(?:%%\s++)?#{1,2} Drawing\s++```(?:compressed-)?json *+\n.*?(?:^```\s*+(?:%%)?|\Z)", re.MULTILINE | re.DOTALL
)
_NOTICE = re.compile(r"^==⚠.*EXCALIDRAW VIEW.*", re.MULTILINE)


class _Span(NamedTuple):
    start: int
    end: int


def without_encoded_data(blocks: Iterable[Block], text: str) -> list[Block]:
    """The blocks are slices of the text. No passage reaches across what is left out, so each is still a slice."""
    kept, follows_gap = [], False
    for part, data in cut_at(blocks, sorted([*_data(text), *_drawings(text)]), within_headings=True):
        if data or (follows_gap and not any(map(str.isalnum, part.text))):
            follows_gap = True
        else:
            kept.append(replace(part, follows_gap=True) if follows_gap else part)
            follows_gap = False
    return kept


def _data(text: str) -> Iterator[_Span]:
    for match in _DATA_URI.finditer(text) if "data:" in text else ():
        before = _BEFORE_ADDRESS.search(text, max(match.start() - 100, 0), match.start())
        yield _Span((before or match).start(), next(_AFTER_ADDRESS.finditer(text, match.end())).end())
    # The pattern is slow, and few texts have a line of it.
    has_run = b"A" * 60 in text.encode("ascii", "replace").translate(_BASE64_AS_A)
    for match in _BARE_RUN.finditer(text) if has_run else ():
        # Lists of hashes and sequences of genes are in one letter case.
        if (
            len(run := match[0]) >= _LEAST_BARE_CHARACTERS
            and run.lower() != run != run.upper()
            and re.search(r"\d", run)
        ):
            yield _Span(*match.span())


def _drawings(text: str) -> Iterator[_Span]:
    """Obsidian's Excalidraw lists a drawing's labels above its data."""
    if "# Drawing" in text and _IS_EXCALIDRAW.search(text):
        yield from (_Span(*match.span()) for pattern in (_DRAWING, _NOTICE) for match in pattern.finditer(text))
