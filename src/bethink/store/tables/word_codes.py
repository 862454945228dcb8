"""Word codes: for each word of a turn, the signs of the state that the embedder gave it, at a bit a dimension."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# The cosine of a typical unit vector with its own signs.
_KEPT_BY_SIGNS = 0.8
_LARGEST_SUM = 30_000  # fits in 16 bits
_SIGNS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32) * 2 - 1


def pack(states: NDArray[np.float32]) -> bytes:
    return np.packbits(states > 0, axis=1).tobytes()


def best_cosines(codes: Sequence[bytes], states: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each turn and each of the question's words, about the cosine with the closest word of that turn."""
    count, dimensions = states.shape
    width = -(-dimensions // 8)
    sizes = np.array([len(each) // width for each in codes], np.intp)
    best = np.zeros((len(codes), count), np.float32)
    if not sizes.any():
        return best
    packed = np.frombuffer(b"".join(each[: size * width] for each, size in zip(codes, sizes, strict=True)), np.uint8)
    # Whole numbers add up exactly, so equal turns get equal sums wherever they stand.
    scale = _LARGEST_SUM / dimensions**0.5
    steps = np.zeros((width * 8, -(-count // 8) * 8), np.float32)  # NumPy copies rows of 16 bytes fastest.
    steps[:dimensions, :count] = np.rint(states.T * scale)
    # For each byte of a code and each value that it can have: what it adds to each of the question's words.
    tables = (_SIGNS @ steps.reshape(width, 8, -1)).astype(np.int16)
    sums = np.zeros((sizes.sum(), steps.shape[1]), np.int16)
    for table, column in zip(tables, np.ascontiguousarray(packed.reshape(-1, width).T), strict=True):
        sums += table.take(column, axis=0)
    highest = np.maximum.reduceat(sums, (np.cumsum(sizes) - sizes)[sizes > 0])[:, :count]
    best[sizes > 0] = highest / (_LARGEST_SUM * _KEPT_BY_SIGNS)
    return best
