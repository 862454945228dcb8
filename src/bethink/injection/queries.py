"""What to search for. No passage holds much of a long prompt, so taken whole it would never be given anything."""

from __future__ import annotations

import re

from bethink.readers.decoding import storable

_LONGEST_TAKEN_WHOLE = 500
_LONGEST_PART = 300
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|(?<=[。？！])(?=.)")


def queries_for(prompt: str, limit: int) -> list[str]:
    """The prompt, or else its opening and its close: the request stands before or after whatever was pasted."""
    prompt = storable(prompt).strip()
    if len(prompt) <= min(limit, _LONGEST_TAKEN_WHOLE):
        return [prompt] if prompt else []
    length = min(limit, _LONGEST_PART)
    first, last = prompt.partition("\n")[0], prompt.rpartition("\n")[2]
    if len(first) > length:
        first = _SENTENCE_END.split(first[:length])[0]
    if len(last) > length:
        last = _SENTENCE_END.split(last[-length:])[-1]
    return list(dict.fromkeys([first.strip(), last.strip()]))
