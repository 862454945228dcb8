"""The scans in NumPy. They are the reference for compiled.pyx, and run where that could not be built."""

from __future__ import annotations

from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

_BLOCK = 1024  # vectors converted at once, few enough to stay in the processor's cache
_BIT_BLOCK = 16_384  # enough that NumPy's cost for each call is lost in the work
_SIGNS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32) * 2 - 1


def least_unlike(
    bits: NDArray[np.uint64],
    wanted: NDArray[np.uint64],
    telling: NDArray[np.uint64],
    allowed: NDArray[np.bool_],
    count: int,
) -> tuple[NDArray[np.intp], NDArray[np.uint16]]:
    """The `count` allowed rows that differ from `wanted` in the fewest `telling` bits, with ties, and in how many."""
    words = bits.shape[1]
    wanted, telling = (np.tile(each, (_BIT_BLOCK, 1)) for each in (wanted, telling))
    scratch = np.empty_like(wanted)
    distances = np.zeros(len(bits), np.uint16)
    for start in range(0, len(distances), _BIT_BLOCK):
        block = bits[start : start + _BIT_BLOCK]
        unlike = np.bitwise_xor(block, wanted[: len(block)], out=scratch[: len(block)])
        differing = np.bitwise_count(np.bitwise_and(unlike, telling[: len(block)], out=unlike))
        total = distances[start : start + _BIT_BLOCK]
        for word in range(words):
            total += differing[:, word]
    distances[~allowed] = np.iinfo(np.uint16).max
    # Distances are small whole numbers, so counting a few times is quicker than a partial sort.
    cut = bisect_left(range(64 * words), count, key=lambda most: int(np.count_nonzero(distances <= most)))
    slots = np.flatnonzero(distances <= cut)
    return slots, distances[slots]


def products(values: NDArray[np.int8], slots: NDArray[np.intp], query: NDArray[np.float32]) -> NDArray[np.float32]:
    """Of the query with the rows at `slots`, which rise. The compiled loop adds in another order."""
    found = np.empty(len(slots), np.float32)
    for start in range(0, len(slots), _BLOCK):
        some = slots[start : start + _BLOCK]
        is_unbroken = some[-1] - some[0] == len(some) - 1  # and so needs no copy
        block = values[some[0] : some[-1] + 1] if is_unbroken else values.take(some, axis=0)
        # Unlike BLAS, einsum gives equal vectors equal scores wherever they stand, and starts no threads.
        found[start : start + _BLOCK] = np.einsum("ij,j->i", block.astype(np.float32), query)
    return found


def highest_sums(codes: NDArray[np.uint8], sizes: NDArray[np.intp], steps: NDArray[np.int16]) -> NDArray[np.int16]:
    """For each run of `sizes` codes and each column of `steps`, the highest sum that one of those codes gives.

    A code adds the steps where it has a bit set, and takes away the others. No run is empty.
    """
    width, count = codes.shape[1], steps.shape[1]
    padded = np.zeros((width * 8, -(-count // 8) * 8), np.float32)  # NumPy copies rows of 16 bytes fastest.
    padded[:, :count] = steps
    # For each byte of a code and each value that it can have: what it adds to each column.
    tables = (_SIGNS @ padded.reshape(width, 8, -1)).astype(np.int16)
    sums = np.zeros((len(codes), padded.shape[1]), np.int16)
    for table, column in zip(tables, np.ascontiguousarray(codes.T), strict=True):
        sums += table.take(column, axis=0)
    return np.maximum.reduceat(sums, np.cumsum(sizes) - sizes)[:, :count]
