"""Compact vectors and the scan over them.

Each vector is kept as int8 with a scale, and as one bit a dimension. Small sets are scanned exactly. Large ones are
scanned by Hamming distance, and a shortlist is scored again.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from bethink.store.scans import loops, twin

Floats = NDArray[np.float32]
Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]
T = TypeVar("T")

EXACT_SCAN_LIMIT = 20_000
_SHORTLIST_SHARE, _SHORTEST_SHORTLIST = 0.008, 4000
# The sign of a small component of the question is mostly noise, so only this share of them, the largest, count.
_TELLING_SHARE = 0.55
_VECTORS_FOR_A_THREAD, _MOST_THREADS = 150_000, min(4, os.cpu_count() or 1)
_ROUNDING = 1e-4  # more than the order of adding can change a cosine


@dataclass(frozen=True)
class Codes:
    rows: Rows
    scales: Floats
    values: NDArray[np.int8]
    bits: NDArray[np.uint64]
    centre: Floats  # signs are taken around it: some models' vectors all share one large component

    @classmethod
    def encode(cls, rows: Rows, vectors: Floats, centre: Floats) -> Codes:
        scales = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / np.float32(127)
        values = np.rint(vectors / scales[:, None]).astype(np.int8)
        return cls(rows, scales, values, _sign_bits(vectors - centre), centre)

    def decode(self, slots: NDArray[np.integer]) -> Floats:
        decoded: Floats = self.values.take(slots, axis=0).astype(np.float32)
        decoded *= self.scales[slots, None]
        return decoded

    def nearest(self, query: Floats, count: int, allowed: Mask) -> tuple[Rows, Floats]:
        """About the best `count` of the allowed vectors, in no order, with their cosines."""
        query = np.ascontiguousarray(query, np.float32)
        candidates = int(np.count_nonzero(allowed))
        size = max(_SHORTEST_SHORTLIST, int(_SHORTLIST_SHARE * candidates), 4 * count)
        is_few = candidates <= max(EXACT_SCAN_LIMIT, size)
        slots = np.flatnonzero(allowed) if is_few else self._shortlist(query, size, allowed)
        if len(slots) > count:
            rough = loops.products(self.values, slots, query) * self.scales[slots]
            slots = slots[rough >= np.partition(rough, -count)[-count] - _ROUNDING]
        # The few that are left are scored in one way, so that a result does not depend on the processor.
        cosines = twin.products(self.values, slots, query) * self.scales[slots]
        if len(slots) > count:
            best = np.argpartition(cosines, -count)[-count:]
            slots, cosines = slots[best], cosines[best]
        return self.rows[slots], cosines

    def _shortlist(self, query: Floats, size: int, allowed: Mask) -> NDArray[np.intp]:
        shared = unit_length(self.centre)
        own = query - (query @ shared) * shared
        is_telling = np.abs(own) >= np.sort(np.abs(own))[math.ceil((len(own) - 1) * (1 - _TELLING_SHARE))]
        wanted, telling = _sign_bits(np.array([own, is_telling], np.float32))

        def scan(part: slice) -> tuple[NDArray[np.intp], NDArray[np.uint16]]:
            slots, distances = loops.least_unlike(self.bits[part], wanted, telling, allowed[part], size)
            return slots + part.start, distances

        slots, distances = map(np.concatenate, zip(*_in_parts(scan, len(allowed)), strict=True))
        return np.compress(distances <= int(np.bincount(distances).cumsum().searchsorted(size)), slots)


def _in_parts(work: Callable[[slice], T], length: int) -> list[T]:
    """In a large set the work is mostly waiting for memory, which several cores can do side by side."""
    count = min(_MOST_THREADS, length // _VECTORS_FOR_A_THREAD)
    if count < 2:
        return [work(slice(0, length))]
    from concurrent.futures import ThreadPoolExecutor

    first, *others = (slice(length * at // count, length * (at + 1) // count) for at in range(count))
    with ThreadPoolExecutor(len(others), thread_name_prefix="bethink-scan") as pool:
        later = pool.map(work, others)
        return [work(first), *later]


def bit_words(dimensions: int) -> int:
    return -(-dimensions // 64)


def _sign_bits(vectors: Floats) -> NDArray[np.uint64]:
    count, dimensions = vectors.shape
    signs = np.zeros((count, bit_words(dimensions) * 64), np.bool_)
    signs[:, :dimensions] = vectors > 0
    return np.packbits(signs, axis=1).view(np.uint64)


def pack(vector: Floats) -> bytes:
    """A unit vector as the catalog stores it."""
    return vector.astype("<f2").tobytes()


def unpack(packed: list[bytes]) -> Floats:
    return np.frombuffer(b"".join(packed), "<f2").reshape(len(packed), -1).astype(np.float32)


def unit_length(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-12))
    return unit
