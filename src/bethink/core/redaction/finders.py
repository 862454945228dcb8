"""Run only those rules whose cues are in a text. One pass finds all the cues, and most text has none."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import re2

REDACTED = "[redacted]"

Span = tuple[int, int]


class Finder(NamedTuple):
    cue: str  # an RE2 pattern, for lower-case text
    find: Callable[[str], Iterable[Span]]


class Finders:
    def __init__(self, finders: Sequence[Finder]) -> None:
        self._finders = finders
        self._cues = cue_set(finder.cue for finder in finders)

    def spans(self, text: str, lowered: bytes) -> Iterator[Span]:
        for index in self._cues.Match(lowered) or ():
            yield from self._finders[index].find(text)


def cue_set(patterns: Iterable[str]) -> Any:
    cues = re2.Set.SearchSet(_options())
    for pattern in patterns:
        cues.Add(pattern.encode())
    cues.Compile()
    return cues


def linear_pattern(pattern: str) -> Any:
    """For bytes."""
    return re2.compile(pattern.encode(), _options())


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.log_errors = False  # It would tell stderr each time that it takes a slower path.
    return options
