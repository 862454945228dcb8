"""Finds a dictionary's entries by their letters, in NumPy; the reference for spellings.pxi."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from bethink.lexical._postings import Array

_LEAD_BYTE = 0xC0  # and above, in UTF-8. These say little, since a script's letters share them.
_LETTER_OF_BYTE = np.array([(byte < _LEAD_BYTE) << (byte % 32) for byte in range(256)], np.uint32)


class Spellings:
    """An entry's word is all of it, or what stands before its `separator`. Its letters are kept as 32 bits."""

    def __init__(self, data: Array, offsets: Array, separator: bytes) -> None:
        self._data = data
        self._starts, self._ends = offsets[:-1].astype(np.intp), offsets[1:].astype(np.intp)
        if separator:
            stops = np.append(np.flatnonzero(data == separator[0]), len(data))
            self._ends = np.minimum(self._ends, stops[stops.searchsorted(self._starts)])
        edges = np.column_stack([self._starts, self._ends]).ravel()
        letters = np.bitwise_or.reduceat(_LETTER_OF_BYTE[np.append(data, np.uint8(_LEAD_BYTE))], edges)[::2]
        self._letters = letters * (self._ends > self._starts)

    def containing(self, part: bytes) -> list[int]:
        """The ordinals of the words that hold the part, which is not empty."""
        wanted = _letters_of(part)
        return [ordinal for ordinal, word in self._words(self._letters & wanted == wanted) if part in word]

    def resembling(self, word: bytes, slack: int, most: int) -> list[int]:
        """The ordinals of those within `slack` bytes of its length, which begin or end as it does.

        They lack at most `most` of its letters, and have at most as many more. A repeated letter counts each time.
        """
        wanted = _letters_of(word)
        unlike = np.maximum(np.bitwise_count(wanted & ~self._letters), np.bitwise_count(~wanted & self._letters))
        near = self._words((unlike <= most) & (np.abs(self._ends - self._starts - len(word)) <= slack))
        return [
            ordinal
            for ordinal, other in near
            if (other.startswith(word[:2]) or other.endswith(word[-2:])) and _unlike_letters(word, other) <= most
        ]

    def _words(self, chosen: Array) -> Iterator[tuple[int, bytes]]:
        for ordinal in np.flatnonzero(chosen).tolist():
            yield ordinal, self._data[self._starts[ordinal] : self._ends[ordinal]].tobytes()


def _letters_of(word: bytes) -> np.uint32:
    return np.uint32(np.bitwise_or.reduce(_LETTER_OF_BYTE[np.frombuffer(word, np.uint8)]))


def _unlike_letters(word: bytes, other: bytes) -> int:
    ours, theirs = (Counter(byte % 32 for byte in each if byte < _LEAD_BYTE) for each in (word, other))
    return max((ours - theirs).total(), (theirs - ours).total())
