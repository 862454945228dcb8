"""Finds the messages that Hermes wrote a second time. A copy has a new id, often a new time, and no mark.

A compaction writes the first messages, a summary and the last messages again, and a branch starts with its parent's.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

_MOST_TRIED = 50  # originals, for one run of copies
_MOST_AHEAD = 200


class Message(NamedTuple):
    mark: str  # the same in a copy; empty for a summary by itself
    time: float | None
    has_summary: bool = False
    is_compacted: bool = False
    is_undone: bool = False


def copies_among(messages: Sequence[Message], inherited: Sequence[Message]) -> set[int]:
    """Their places in `messages`. `inherited` are the messages of the session that this one was branched from."""
    marks = [each.mark for each in messages]
    originals = _Originals()
    for message in inherited:
        originals.add(message)
    starts = {0, *(_start_of_batch(marks, at) for at, each in enumerate(messages) if each.has_summary)}
    starts |= {at for at in range(1, len(messages)) if messages[at - 1].is_compacted > messages[at].is_compacted}
    copies: set[int] = set()
    dated: set[tuple[str, float | None]] = set()
    last: int | None = None  # within a run of copies, the place of the latest one's original
    for at, message in enumerate(messages):
        last = -1 if at in starts or (last is None and message.has_summary) else last
        if not message.mark:
            continue
        if last is not None:
            last = originals.following(last, marks[at : at + _MOST_AHEAD])
        if last is not None or (message.time and (message.mark, message.time) in dated and message.is_compacted):
            copies.add(at)
        else:
            originals.add(message)
        dated.add((message.mark, message.time))
    return copies


def _start_of_batch(marks: Sequence[str], summary: int) -> int:
    """Before the summary stand copies of the session's first messages."""
    lengths = range(min(summary // 2, _MOST_AHEAD), 0, -1)
    return summary - next((length for length in lengths if marks[summary - length : summary] == marks[:length]), 0)


class _Originals:
    def __init__(self) -> None:
        self._marks: list[str] = []
        self._places: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, message: Message) -> None:
        if message.mark and not message.is_undone:
            self._places[message.mark].append(len(self._marks))
            self._marks.append(message.mark)

    def following(self, last: int, coming: Sequence[str]) -> int | None:
        """The original of the first of `coming`. Copies keep their order, so it stands after the `last` one.

        Of several, it is the one from which the two agree longest, and then the latest.
        """
        places = self._places.get(coming[0], [])
        tried = [place for place in {*places[:1], *places[-_MOST_TRIED:], last + 1} if place > last]
        agreeing = [(self._agreement(place, coming), place) for place in tried]
        length, place = max(agreeing)
        if length and last < 0 and self._agreement(0, coming) == length and coming[length : length + 1] == [""]:
            return 0  # the first messages, before the summary
        return place if length else None

    def _agreement(self, place: int, coming: Sequence[str]) -> int:
        pairs = zip(self._marks[place : place + len(coming)], coming, strict=False)
        return next(
            (count for count, (old, new) in enumerate(pairs) if old != new), min(len(coming), len(self._marks) - place)
        )
