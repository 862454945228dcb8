"""Markdown, with Obsidian's properties and tags. The text stays as written.

Only headings and code fences matter here, and finding them by pattern is many times faster than a CommonMark
parser. The tests compare the two.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from bethink.config import LimitsConfig
from bethink.readers.decoding import decode
from bethink.readers.document import Document
from bethink.readers.front_matter import FrontMatter, read_front_matter
from bethink.readers.metadata import clean_name, parse_date
from bethink.readers.outline import MAX_HEADING_CHARACTERS, MAX_HEADINGS, Heading, blocks_between
from bethink.readers.verbatim import refined

_LIST_MARKER = r"(?:[-*+]|\d{1,9}[.)])[ \t]"
_SPACE = r"[^\S\n]"  # Also the no-break space of Option-Space, and the wide one of Chinese and Japanese keyboards.
_STRUCTURE = re.compile(
    rf"""^(?:
        [ ]{{0,3}}(?: (?P<hashes>\#{{1,6}})(?P<name>{_SPACE}.*+)?$
                    | (?P<underline>=++|-++){_SPACE}*+$
                    | (?P<raw><!--|<(?i:pre|script|style)\b) )
      | (?P<indent>[ \t>]*+(?:{_LIST_MARKER}[ ]*+)?)(?P<fence>`{{3,}}+(?=[^`\n]*+$)|~{{3,}}+)
    )""",
    re.MULTILINE | re.VERBOSE,
)
_NOT_A_PARAGRAPH = re.compile(rf"^(?:{_LIST_MARKER}|[ \t]|[>|<]|[-*_ ]{{3,}}+$)", re.MULTILINE)
_BLANK_LINES = re.compile(r"\n\s*\n")
_LINK = re.compile(r"!?\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]|!?\[([^\[\]]*)\]\([^()]*\)")
_EMPHASIS = re.compile(r"`+|\*\*|(?<!\S)\*(?=\w)|(?<=\w)\*(?!\S)|\s\{#[\w-]+\}$")
_MAYBE_TAG = re.compile(r"#(?<!\S#)[^\s#]")
# Code spans, indented code and HTML attributes are matched only to be passed over.
_TAG = re.compile(
    rf"`++[^`\n]*+`*+|\n\n(?:(?: {{4}}|\t)(?![ \t]*+{_LIST_MARKER}).*+\n?)++|<\w[^<>\n]*+>"
    r"|#(?<!\S#)([\w/\u0300-\u036f\u0900-\u0dff\u2600-\u27bf\U0001f300-\U0001faff-]++)"
)
_TAG_KEYS, _ALIAS_KEYS, _DATE_KEYS = ("tags", "tag"), ("aliases", "alias"), ("date", "created")
_USED_KEYS = {"title", *_TAG_KEYS, *_ALIAS_KEYS, *_DATE_KEYS}


def parse(data: bytes, limits: LimitsConfig) -> Document:
    source = decode(data)
    text = source.text
    front = read_front_matter(text)
    headings, prose = _scan(text, front.end)
    blocks = blocks_between(text, headings, 0 if _says_more(front) else front.end) or blocks_between(text, [])
    first_heading = headings[0].name if headings and headings[0].level == 1 else None
    tags = [tag.lstrip("#") for value in front.all(*_TAG_KEYS) for tag in value.replace(",", " ").split()]
    tags += [tag for part in prose if _MAYBE_TAG.search(part) for tag in _TAG.findall(part) if _is_tag(tag)]
    return Document(
        refined(blocks, text),
        title=clean_name(" ".join(front.all("title")) or first_heading),
        aliases=_distinct(front.all(*_ALIAS_KEYS)),
        tags=_distinct(tags),
        date=next(filter(None, map(parse_date, front.all(*_DATE_KEYS))), None),
        source=source,
    )


def _says_more(front: FrontMatter) -> bool:
    """Whether front matter holds words that could not be found unless it is indexed as text."""
    if front.values is None:
        return True
    others = front.all(*(front.values.keys() - _USED_KEYS))
    return any(value.lower() not in ("true", "false") and re.search(r"[^\W\d]{2}", value) for value in others)


def _is_tag(word: str) -> bool:
    return bool(word.strip("0123456789/-"))  # "#12" refers to an issue


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(clean_name, names))))


def _scan(text: str, position: int) -> tuple[list[Heading], list[str]]:
    """The headings, and the parts of the text that are outside fenced code and comments."""
    headings: list[Heading] = []
    prose = []
    prose_start = position
    while len(headings) <= MAX_HEADINGS and (match := _STRUCTURE.search(text, position)):
        heading, end = None, match.end()
        if match["hashes"]:
            heading = _hash_heading(match)
        elif match["underline"]:
            heading = _underlined_heading(text, position, match)
        else:
            prose.append(text[prose_start : match.start()])
            prose_start = end = _end_of_fence(text, match) if match["fence"] else _end_of_html(text, match)
        if heading:
            headings.append(heading)
        position = end
    return headings, [*prose, text[prose_start:]]


def _hash_heading(match: re.Match[str]) -> Heading | None:
    name = (match["name"] or "").strip()
    if (opened := name.rstrip("#"))[-1:].isspace():
        name = opened
    if not name or len(name) > 10 * MAX_HEADING_CHARACTERS:
        return None
    return Heading(match.start(), match.end(), len(match["hashes"]), _plain(name))


def _underlined_heading(text: str, earliest: int, match: re.Match[str]) -> Heading | None:
    above = _BLANK_LINES.split(text[max(earliest, match.start() - 2 * MAX_HEADING_CHARACTERS) : match.start()])[-1]
    above = above.lstrip("\n")
    if not above.strip() or len(above) > MAX_HEADING_CHARACTERS or _NOT_A_PARAGRAPH.search(above):
        return None
    level = 1 if match["underline"][0] == "=" else 2
    return Heading(match.start() - len(above), match.end(), level, _plain(above))


def _plain(name: str) -> str:
    if "[" in name:
        name = _LINK.sub(lambda link: link[1] or link[2] or "", name)
    return " ".join(_EMPHASIS.sub("", name).split())


def _end_of_fence(text: str, opening: re.Match[str]) -> int:
    fence, indent = opening["fence"], opening["indent"]
    # A fence in a list or a quote also ends with that, at the first line that starts in the margin.
    nested = len(indent.expandtabs(4)) > 3 or bool(indent.strip())
    candidates = re.compile(r"\n(?:([ \t>]*+)(`{3,}+|~{3,}+)[ \t]*+$" + (r"|(?=[^\s>]))" if nested else ")"), re.M)
    for line in candidates.finditer(text, opening.end()):
        if line[2] is None or (line[2].startswith(fence) and len(line[1]) < len(indent) + 4):
            return line.end()
    return len(text)


def _end_of_html(text: str, opening: re.Match[str]) -> int:
    closing = "-->" if opening["raw"] == "<!--" else f"(?i)</{opening['raw'][1:].lower()}>"
    match = re.compile(closing).search(text, opening.end())
    return match.end() if match else len(text)
