"""Word codes: for each word of a turn, the signs of the state that the embedder gave it, at a bit a dimension."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bethink.store.vector_codes import Floats

# The cosine of a typical unit vector with its own signs.
_KEPT_BY_SIGNS = 0.8
_STEPS = 1024


def pack(states: Floats) -> bytes:
    return np.packbits(states > 0, axis=1).tobytes()


def best_cosines(codes: Sequence[bytes], states: Floats) -> Floats:
    """For each turn and each of the question's words, about the cosine with the closest word of that turn."""
    count, dimensions = states.shape
    width = -(-dimensions // 8)
    sizes = np.array([len(each) // width for each in codes], np.intp)
    best = np.zeros((len(codes), count), np.float32)
    if not sizes.any():
        return best
    packed = np.frombuffer(b"".join(each[: size * width] for each, size in zip(codes, sizes, strict=True)), np.uint8)
    bits = np.unpackbits(packed.reshape(-1, width), axis=1, count=dimensions)
    # Whole numbers add up exactly, so equal turns get equal sums wherever they stand.
    steps = np.rint(states.T * _STEPS)
    # In blocks that stay in the processor's cache.
    sums = np.concatenate([bits[at : at + 512].astype(np.float32) @ steps for at in range(0, len(bits), 512)])
    highest = np.maximum.reduceat(sums, (np.cumsum(sizes) - sizes)[sizes > 0])
    best[sizes > 0] = (2 * highest - steps.sum(axis=0)) / (_STEPS * dimensions**0.5 * _KEPT_BY_SIGNS)
    return best
