"""Stored values, compressed in small blocks and read only when a hit is asked for them."""

import sys
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from types import ModuleType

import numpy as np

from bethink.lexical._errors import CorruptIndexError
from bethink.lexical._postings import Array

# Neither byte occurs in UTF-8.
ABSENT = b"\xfe"
SEPARATOR = b"\xff"

_BLOCK_BYTES = 4 << 10
_LEVEL = 3
_TYPES = {"data": "u1", "offsets": "u8", "first_docs": "u4", "sizes": "u8"}


@cache
def _zstd() -> ModuleType:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def pack_stored(values: Sequence[bytes], width: int) -> dict[str, Array]:
    """Pack `width` values for each document."""
    doc_sizes = (np.fromiter(map(len, values), np.int64, len(values)) + 1).reshape(-1, width).sum(axis=1)
    first_docs = np.flatnonzero(np.diff((np.cumsum(doc_sizes) - doc_sizes) // _BLOCK_BYTES, prepend=-1))
    edges = [*first_docs.tolist(), len(doc_sizes)]
    compressor = _zstd().ZstdCompressor(_LEVEL)
    blocks = [
        compressor.compress(SEPARATOR.join(values[edges[i] * width : edges[i + 1] * width]), compressor.FLUSH_FRAME)
        for i in range(len(first_docs))
    ]
    return {
        "data": np.frombuffer(b"".join(blocks), np.uint8),
        "offsets": np.cumsum([0, *map(len, blocks)]).astype(np.uint64),
        "first_docs": np.array(edges, np.uint32),
        "sizes": (np.add.reduceat(doc_sizes, first_docs) - 1).astype(np.uint64),
    }


class StoredValues:
    """The encoded values of a segment's documents, `width` for each."""

    def __init__(self, arrays: Mapping[str, Array], width: int, max_doc: int, source: str) -> None:
        self._width = width
        self._source = source
        if not (
            all(name in arrays and arrays[name].dtype.str[1:] == kind for name, kind in _TYPES.items())
            and len(edges := arrays["first_docs"]) == len(arrays["offsets"]) == len(arrays["sizes"]) + 1
            and (edges[0], edges[-1]) == (0, max_doc)
            and (edges[1:] > edges[:-1]).all()
        ):
            raise CorruptIndexError(source, "its table of stored blocks is inconsistent")
        # Single items come several times faster from a memoryview than from an array.
        self._data, self._offsets, self._first_docs, self._sizes = (arrays[name].data for name in _TYPES)

    def document(self, doc: int) -> list[bytes]:
        block = bisect_right(self._first_docs, doc) - 1
        first = (doc - self._first_docs[block]) * self._width
        return self._block(block)[first : first + self._width]

    def __iter__(self) -> Iterator[bytes]:
        for block in range(len(self._sizes)):
            yield from self._block(block)

    def _block(self, block: int) -> list[bytes]:
        zstd, size = _zstd(), self._sizes[block]
        packed = self._data[self._offsets[block] : self._offsets[block + 1]]
        try:
            data = zstd.ZstdDecompressor().decompress(packed, min(size, sys.maxsize))
        except zstd.ZstdError as error:
            raise CorruptIndexError(self._source, "a stored block cannot be unpacked") from error
        values: list[bytes] = data.split(SEPARATOR)
        if len(data) != size or len(values) != (self._first_docs[block + 1] - self._first_docs[block]) * self._width:
            raise CorruptIndexError(self._source, "a stored block has the wrong size")
        return values
