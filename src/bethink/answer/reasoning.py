"""Takes a model's reasoning out of its reply, where the server has left it in."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

_START = "<think>"
_END = re.compile(r"(?<!`)</think>\s*")
# These models' templates open the reasoning, so that a reply has only its end.
_STARTS_UNMARKED = re.compile(r"qwen-?3\.\d|qwq|\br1\b|think|reason", re.IGNORECASE)


def streamed_answer(pieces: Iterable[str], model: str) -> Iterator[str]:
    """It holds back the start of a reply for as long as that may be reasoning."""
    rest, held = iter(pieces), ""
    may_start_unmarked = _STARTS_UNMARKED.search(model)
    for piece in rest:
        held += piece
        if _END.search(held) or not (may_start_unmarked or _START.startswith(held.lstrip()[: len(_START)])):
            break
    if _END.search(held) or not held.lstrip().startswith(_START):
        yield after_reasoning(held)
        yield from rest


def after_reasoning(reply: str) -> str:
    return _END.split(reply, maxsplit=1)[-1]
