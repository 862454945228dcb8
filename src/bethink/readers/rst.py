"""reStructuredText. The text stays as written; only section titles are looked for."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from itertools import islice

from bethink.config import LimitsConfig
from bethink.readers.decoding import decode
from bethink.readers.document import Document
from bethink.readers.outline import MAX_HEADING_CHARACTERS, MAX_HEADINGS, Heading, blocks_between
from bethink.readers.verbatim import refined

_UNDERLINE = re.compile(rf"\n([{re.escape(string.punctuation)}]++)[ \t]*+(?=\n|\Z)")
# A licence comment, a label or an option says nothing by itself, so it goes with the title below it.
_MARKUP_LINES = re.compile(r"(?:\s*+(?:\.\. |:[\w-]++:)[^\n]{0,120}+\n){0,8}+\s*+")
_LABELS_AT_END = re.compile(r"^(?:\.\. _[^\n]+:\n+)+\Z", re.MULTILINE)
_INLINE_MARKUP = re.compile(r":[\w:+.-]+:(?=`)| <[^<>]*>(?=`)|`+_{0,2}|\*\*")


def parse(data: bytes, limits: LimitsConfig) -> Document:
    source = decode(data)
    headings = list(islice(_headings(source.text), MAX_HEADINGS + 1))
    blocks = refined(blocks_between(source.text, headings), source.text)
    return Document(blocks, headings[0].name if headings else None, source=source)


def _headings(text: str) -> Iterator[Heading]:
    levels: dict[tuple[str, bool], int] = {}  # a style of adornment ranks by when it first appears
    done = 0
    for match in _UNDERLINE.finditer(text):
        line = match[1]
        start = text.rfind("\n", 0, match.start()) + 1
        title = text[start : match.start()]
        if start < done or not _underlines(line, title.strip()):
            continue
        above_start = text.rfind("\n", 0, max(start - 1, 0)) + 1
        above = text[above_start:start].rstrip() if above_start >= done else ""
        overlined = bool(above) and not above.strip(line[0])
        if overlined:
            start = above_start
        elif title[0].isspace() or (above and not above.startswith((" ", "\t", ".. "))):
            continue
        level = levels.setdefault((line[0], overlined), len(levels) + 1)
        name = _INLINE_MARKUP.sub("", title) if "`" in title or "*" in title else title
        yield Heading(_start_of_labels(text, done, start), match.end(), level, name.strip())
        done = match.end()


def _underlines(line: str, title: str) -> bool:
    if line.strip(line[0]) or len(line) < min(len(title), 4) or len(title) > MAX_HEADING_CHARACTERS:
        return False
    return bool(title.strip(line[0]))


def _start_of_labels(text: str, previous_end: int, title_start: int) -> int:
    if not previous_end and _MARKUP_LINES.fullmatch(text, 0, title_start):
        return 0
    first = text.find("\n.. _", max(previous_end, title_start - 200), title_start)
    labels = _LABELS_AT_END.search(text, first, title_start) if first >= 0 else None
    return labels.start() if labels else title_start
