"""One field's inverted index in one segment: its arrays, and how they are packed and unpacked.

docs/segment-format.md explains the layout.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bethink.lexical._errors import CorruptIndexError

Array = NDArray[Any]

K1 = 1.2
B = 0.75
BLOCK = 32  # Postings that share a score ceiling and a position width.
KEY_INTERVAL = 16  # Terms for each entry in the dictionary's index.
CHUNK_BITS = 16  # A posting holds the low bits of its document, and its run the rest.

_TERMS_READ_PER_SEARCH = 50  # Reading this many in order costs as much as one binary search.
_DICTIONARY_TYPES = {
    "term_bytes": "u1",
    "term_offsets": "u4",
    "term_runs": "u4",
    "run_chunks": "u2",
    "run_starts": "u4",
    "docs": "u2",
}
_SCORING_TYPES = {
    "term_keys": "u8",
    "codes": "u2 u4",
    "code_freqs": "u4",
    "code_lengths": "u4",
    "block_codes": "u4",
    "block_widths": "u1",
    "block_starts": "u4",
    "positions1": "u1",
    "positions2": "u2",
    "positions4": "u4",
    "lengths": "u4",
}


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def saturation(freqs: Array, lengths: Array, average_length: float) -> NDArray[np.float64]:
    """BM25's factor for the term frequency. The kernel repeats these operations in this order."""
    result: NDArray[np.float64] = freqs / (freqs + K1 * (1 - B + B * (lengths / (average_length or 1.0))))
    return result


class Dictionary:
    """Sorted terms, and for each the documents that hold it."""

    _types = _DICTIONARY_TYPES

    def __init__(self, arrays: Mapping[str, Array], max_doc: int, source: str) -> None:
        self.arrays = arrays
        self.max_doc = max_doc
        self.source = source
        self._require(
            all(name in arrays and arrays[name].dtype.str[1:] in kinds.split() for name, kinds in self._types.items())
        )
        self._require(len(arrays["term_offsets"]) == len(arrays["term_runs"]))
        self._require(len(arrays["run_starts"]) == len(arrays["run_chunks"]) + 1)
        for name, target in (("term_offsets", "term_bytes"), ("term_runs", "run_chunks"), ("run_starts", "docs")):
            offsets = arrays[name]
            self._require(len(offsets) > 0 and offsets[0] == 0 and offsets[-1] == len(arrays[target]))
            self._require((offsets[1:] >= offsets[:-1]).all())
        # For single items, these are several times as quick as the arrays.
        self._term_bytes, self._term_offsets = arrays["term_bytes"].data, arrays["term_offsets"].data

    def __len__(self) -> int:
        return len(self._term_offsets) - 1

    def _require(self, condition: object) -> None:
        if not condition:
            raise CorruptIndexError(self.source, "its postings are inconsistent")

    def _bytes(self, ordinal: int) -> bytes:
        return self._term_bytes[self._term_offsets[ordinal] : self._term_offsets[ordinal + 1]].tobytes()

    def _decode(self, term: bytes) -> str:
        try:
            return term.decode("utf-8", "surrogatepass")
        except UnicodeDecodeError:
            raise CorruptIndexError(self.source, "a term is not UTF-8") from None

    def term(self, ordinal: int) -> str:
        return self._decode(self._bytes(ordinal))

    def find(self, term: str) -> int | None:
        """The term's ordinal."""
        wanted = encode(term)
        ordinal = bisect_left(range(len(self)), wanted, key=self._bytes)
        return ordinal if ordinal < len(self) and self._bytes(ordinal) == wanted else None

    def find_all(self, terms: Collection[Any]) -> list[tuple[str, int]]:
        """Those of the terms that are here, with their ordinals."""
        if len(terms) * _TERMS_READ_PER_SEARCH > len(self):
            return [(term, ordinal) for ordinal, term in enumerate(self.terms()) if term in terms]
        return [(term, ordinal) for term in terms if (ordinal := self.find(term)) is not None]

    def starting_with(self, prefix: str) -> Iterator[tuple[int, str]]:
        wanted = encode(prefix)
        for ordinal in range(bisect_left(range(len(self)), wanted, key=self._bytes), len(self)):
            if not (term := self._bytes(ordinal)).startswith(wanted):
                return
            yield ordinal, self._decode(term)

    def terms(self) -> list[str]:
        data, offsets = self.arrays["term_bytes"], self.arrays["term_offsets"]
        text = self._decode(data.tobytes())
        continuations = np.flatnonzero(data & 0xC0 == 0x80)  # The bytes that begin no character.
        return [text[start:end] for start, end in pairwise((offsets - continuations.searchsorted(offsets)).tolist())]

    def term_starts(self) -> Array:
        """The first posting of each term, and the end of the last."""
        starts: Array = self.arrays["run_starts"][self.arrays["term_runs"]]
        return starts

    def documents(self, ordinal: int | None = None) -> tuple[slice, NDArray[np.uint32]]:
        """Where a term's postings lie, and their documents. By default those of all terms."""
        runs = self.arrays["term_runs"]
        first, last = (0, int(runs[-1])) if ordinal is None else runs[ordinal : ordinal + 2].tolist()
        starts = self.arrays["run_starts"][first : last + 1]
        where = slice(int(starts[0]), int(starts[-1]))
        docs = np.repeat(self.arrays["run_chunks"][first:last].astype(np.uint32) << CHUNK_BITS, np.diff(starts))
        docs |= self.arrays["docs"][where]
        self._require(not len(docs) or docs.max() < self.max_doc)
        return where, docs


class Postings(Dictionary):
    """A dictionary with frequencies, positions and the field's lengths."""

    _types = _DICTIONARY_TYPES | _SCORING_TYPES

    def __init__(self, arrays: Mapping[str, Array], max_doc: int, source: str) -> None:
        super().__init__(arrays, max_doc, source)
        self.lengths = arrays["lengths"]
        blocks = -(-len(arrays["docs"]) // BLOCK)
        sizes = {
            "lengths": max_doc,
            "term_keys": -(-len(self) // KEY_INTERVAL),
            "codes": len(arrays["docs"]),
            "code_lengths": len(arrays["code_freqs"]),
            "block_codes": blocks,
            "block_widths": blocks,
            "block_starts": blocks,
        }
        self._require(all(len(arrays[name]) == size for name, size in sizes.items()))
        self._require(not blocks or max(arrays["codes"].max(), arrays["block_codes"].max()) < len(arrays["code_freqs"]))

    def frequencies(self, where: slice) -> NDArray[np.uint32]:
        freqs: NDArray[np.uint32] = self.arrays["code_freqs"][self.arrays["codes"][where]]
        return freqs

    def positions(self, where: slice) -> NDArray[np.uint32]:
        """The positions of a range of postings, one posting after another."""
        if where.start >= where.stop:
            return np.empty(0, np.uint32)
        first, last = where.start // BLOCK, -(-where.stop // BLOCK)
        freqs = self.frequencies(slice(first * BLOCK, last * BLOCK))
        sizes = np.add.reduceat(freqs, np.arange(0, len(freqs), BLOCK), dtype=np.int64)
        self._require(sizes.sum() <= sum(len(self.arrays[f"positions{width}"]) for width in (1, 2, 4)))
        block_widths = self.arrays["block_widths"][first:last]
        widths = np.repeat(block_widths, sizes)
        positions = np.zeros(len(widths), np.uint32)
        for width in (1, 2, 4):
            if len(blocks := np.flatnonzero(block_widths == width)):
                start, size = int(self.arrays["block_starts"][first + blocks[0]]), int(sizes[blocks].sum())
                self._require(start + size <= len(self.arrays[f"positions{width}"]))
                positions[widths == width] = self.arrays[f"positions{width}"][start : start + size]
        before, through = (int(freqs[: edge - first * BLOCK].sum()) for edge in (where.start, where.stop))
        return positions[before:through]
