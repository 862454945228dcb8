"""Tells which of the messages in a call were given before.

A program may send its whole history, a window of it, or only what is new, and people do say "yes" twice. So equal words
alone settle nothing: a message is a repeat if it has the same id or time, or stands in a run that was given before.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

# Fewer characters than these may well be said again: in a message that is sent alone, and in a run after new words.
_TELLING_ALONE = 20
_TELLING_RUN = 40


class Spoken(NamedTuple):
    digest: str
    ref: str
    time: float | None
    length: int = 0

    def may_be(self, other: Spoken) -> bool:
        """An id or a time that only one of the two has tells nothing."""
        if self.digest != other.digest:
            return False
        if self.ref and other.ref:
            return self.ref == other.ref
        return self.time is None or other.time is None or self.time == other.time


def repeats(known: Sequence[Spoken], given: Sequence[Spoken]) -> set[int]:
    """The places in `given` of those that are among `known`."""
    places = defaultdict(list)
    for place, each in enumerate(known):
        places[each.digest].append(place)
    refs = {(each.digest, each.ref) for each in known if each.ref}
    found = {at for at, each in enumerate(given) if (each.digest, each.ref) in refs}
    at = reached = 0
    while at < len(given) and reached < len(known):
        starts = [place for place in places[given[at].digest] if place >= reached]
        start, length = _best_run(known, given, at, starts)
        run = given[at : at + length]
        goes_on = at - 1 in found or (at == 0 and start + length == len(known))
        # The last question, with a reply that was made again.
        goes_on |= at == 0 and start == len(known) - 2 and given[0].length >= _TELLING_ALONE
        if run and (goes_on or _is_no_chance(run, known[start], opens=at == 0, is_all=length == len(given))):
            # What stands before it is older still, as is a first message that a trimmed window keeps.
            found.update(
                before
                for before in range(at)
                if any(place < start and given[before].may_be(known[place]) for place in places[given[before].digest])
            )
            found.update(range(at, at + length))
            at, reached = at + length, start + length
        else:
            at += 1
    return found


def _best_run(known: Sequence[Spoken], given: Sequence[Spoken], at: int, starts: Sequence[int]) -> tuple[int, int]:
    """Its start and length. One that reaches the last known message counts for one more, and wins a tie."""
    best = (0, 0)
    for start in starts:
        length, most = 0, min(len(known) - start, len(given) - at)
        if most + 1 < best[1]:
            break
        while length < most and given[at + length].may_be(known[start + length]):
            length += 1
        if start + length == len(known) and length + 1 >= best[1]:
            return start, length
        if length > best[1]:
            best = start, length
        if length == len(given) - at > 2:
            break
    return best


def _is_no_chance(run: Sequence[Spoken], first_known: Spoken, *, opens: bool, is_all: bool) -> bool:
    first, characters = run[0], sum(each.length for each in run)
    if (first.ref and first_known.ref) or (first.time is not None and first_known.time is not None):
        return True
    if len(run) == 1:
        return is_all and characters >= _TELLING_ALONE
    return opens or characters >= _TELLING_RUN
