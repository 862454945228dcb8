"""Stored values, compressed in small blocks and read only when a hit is asked for them."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from bethink.lexical._compression import Unpacker, pack_blocks
from bethink.lexical._errors import CorruptIndexError
from bethink.lexical._kernel import searching
from bethink.lexical._postings import Array

# Neither byte occurs in UTF-8.
ABSENT = b"\xfe"
SEPARATOR = b"\xff"

_BLOCK_BYTES = 3 << 10
_TYPES = {"data": "u1", "offsets": "u8", "first_docs": "u4"}


def pack_stored(values: Sequence[bytes], width: int) -> dict[str, Array]:
    """Pack `width` values for each document."""
    doc_sizes = (np.fromiter(map(len, values), np.int64, len(values)) + 1).reshape(-1, width).sum(axis=1)
    first_docs = np.flatnonzero(np.diff((np.cumsum(doc_sizes) - doc_sizes) // _BLOCK_BYTES, prepend=-1))
    edges = [*first_docs.tolist(), len(doc_sizes)]
    dictionary, frames = pack_blocks([SEPARATOR.join(values[a * width : b * width]) for a, b in pairwise(edges)])
    return {
        "dictionary": np.frombuffer(dictionary, np.uint8),
        "data": np.frombuffer(b"".join(frames), np.uint8),
        "offsets": np.cumsum([0, *map(len, frames)]).astype(np.uint64),
        "first_docs": np.array(edges, np.uint32),
    }


class StoredValues:
    """The encoded values of a segment's documents, `width` for each."""

    def __init__(self, arrays: Mapping[str, Array], width: int, max_doc: int, source: str) -> None:
        self._width = width
        self._source = source
        if not (
            all(name in arrays and arrays[name].dtype.str[1:] == kind for name, kind in _TYPES.items())
            and len(edges := arrays["first_docs"]) == len(arrays["offsets"]) > 1
            and (edges[0], edges[-1]) == (0, max_doc)
            and (edges[1:] > edges[:-1]).all()
        ):
            raise CorruptIndexError(source, "its table of stored blocks is inconsistent")
        # Single items come several times faster from a memoryview than from an array.
        self._data, self._offsets, self._first_docs = (arrays[name].data for name in _TYPES)
        self._unpacker = Unpacker(bytes(arrays.get("dictionary", b"")))

    def document(self, doc: int) -> list[bytes]:
        block = bisect_right(self._first_docs, doc) - 1
        return self._values(block, doc - self._first_docs[block], 1)

    def __iter__(self) -> Iterator[bytes]:
        for block, (first, end) in enumerate(pairwise(self._first_docs)):
            yield from self._values(block, 0, end - first)

    def _values(self, block: int, skipped_docs: int, docs: int) -> list[bytes]:
        try:
            data = self._unpacker.unpack(self._data[self._offsets[block] : self._offsets[block + 1]])
        except ValueError as error:
            raise CorruptIndexError(self._source, "a stored block cannot be unpacked") from error
        values = searching.pieces(data, SEPARATOR, skipped_docs * self._width, docs * self._width)
        if len(values) != docs * self._width:
            raise CorruptIndexError(self._source, "a stored block has too few values")
        return values
