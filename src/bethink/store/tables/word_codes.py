"""Word codes: for each word of a turn, the signs of the state that the embedder gave it, at a bit a dimension."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bethink.store.scans import loops

# The cosine of a typical unit vector with its own signs.
_KEPT_BY_SIGNS = 0.8
_LARGEST_SUM = 30_000  # fits in 16 bits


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
    steps = np.zeros((width * 8, count), np.int16)
    steps[:dimensions] = np.rint(states.T * scale)
    highest = loops.highest_sums(packed.reshape(-1, width), sizes[sizes > 0], steps)
    best[sizes > 0] = highest / (_LARGEST_SUM * _KEPT_BY_SIGNS)
    return best
