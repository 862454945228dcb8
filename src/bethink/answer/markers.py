"""Keeps the markers that name a passage which was sent, and removes all others, while the text still streams."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from bethink.models.llm.protocol import CUT_OFF

_OPEN, _CLOSE = "[【［", "]】］"
# Brackets in code, as in `argv[9]`, are no markers. A block that is never closed runs to the end.
_CODE = r"```.*?(?:```|\Z)|`[^`\n]+`"
# Besides [2], models write [1, 2], [1-3], [^2], [Source 2] and 【2†source】.
_ITEM = r"(?:(?:source|passage|doc|document|ref)s?:? ?|[\^#])?\d++(?:†\w*| ?[-–] ?\d++)?"
_GROUP = rf"[\{_OPEN}] *(?P<numbers>{_ITEM}(?: *(?:[,;，、]|,? ?and) *{_ITEM})*) *[\{_CLOSE}]"
_CODE_OR_GROUP = re.compile(rf"{_CODE}|(?P<lead>,?[ \t]{{0,8}}){_GROUP}", re.DOTALL | re.IGNORECASE)
_CODE_OR_MARKER = re.compile(rf"{_CODE}|\[(?P<number>\d+)\]", re.DOTALL)
_CODE_OR_BRACKET = re.compile(
    rf"```.*?```|(?P<open_block>```)|`[^`\n]+`|(?P<open_span>`+[^`\n]*\Z)|[\{_OPEN}\{_CLOSE}\n]", re.DOTALL
)
_RANGE = re.compile(r"(\d+)(?: ?[-–] ?(\d+))?")
_BROKEN_OFF = re.compile(rf" *[\{_OPEN}][\d, ]*(?={CUT_OFF}?\Z)")


def checked(pieces: Iterable[str], sent: int) -> Iterator[str]:
    """The same text, trimmed, in which every marker is one of [1] to [sent]. Where the pieces are cut is no matter."""
    begun = False
    for part in _settled_parts(pieces):
        text = _cleaned(part, sent)
        if text := text if begun else text.lstrip():
            begun = True
            yield text


def markers_in(text: str) -> list[re.Match[str]]:
    """The markers of a checked text. The group `number` holds the number."""
    return [match for match in _CODE_OR_MARKER.finditer(text) if match["number"]]


def without_lookalikes(text: str) -> str:
    """A source's own brackets must not pass for markers: `see [2]` becomes `see (2)`, and `argv[2]` `argv[ 2 ]`."""

    def disguised(match: re.Match[str]) -> str:
        if not match["numbers"]:
            return match[0]
        is_index = not match["lead"] and re.match(r"[\w\])]", text[match.start() - 1 : match.start()], re.ASCII)
        return f"[ {match['numbers']} ]" if is_index else f"{match['lead']}({match['numbers']})"

    return _CODE_OR_GROUP.sub(disguised, text)


def _settled_parts(pieces: Iterable[str]) -> Iterator[str]:
    pending = ""
    for piece in pieces:
        pending += piece
        end = len(pending[: _first_unsettled(pending)].rstrip(", \t\r\n"))
        yield pending[:end]
        pending = pending[end:]
    yield _BROKEN_OFF.sub("", pending.rstrip())


def _first_unsettled(text: str) -> int:
    """Where code or a bracket starts whose end is still to come."""
    opened: list[int] = []
    for match in _CODE_OR_BRACKET.finditer(text):
        if match.lastgroup:
            return min([*opened, match.start()])
        if match[0] == "\n":
            opened.clear()
        elif match[0] in _OPEN:
            opened.append(match.start())
        elif match[0] in _CLOSE:
            del opened[-1:]
    return min(opened, default=len(text))


def _cleaned(text: str, sent: int) -> str:
    def kept(match: re.Match[str]) -> str:
        if not match["numbers"]:
            return match[0]
        ranges = [(float(first), float(last or first)) for first, last in _RANGE.findall(match["numbers"])]
        markers = [f"[{n}]" for n in range(1, sent + 1) if any(first <= n <= last for first, last in ranges)]
        return match["lead"] + "".join(markers) if markers else ""

    # Removing one marker can form another, as in [[9]9].
    while (cleaner := _CODE_OR_GROUP.sub(kept, text)) != text:
        text = cleaner
    return text
