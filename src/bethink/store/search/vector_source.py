"""How a store searches its vectors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bethink.store.changes import Delta
from bethink.store.database import Transaction
from bethink.store.search.vector_codes import Codes, Floats, Mask, Rows


class VectorSet(Protocol):
    """The vectors of one model at one position of the change log."""

    dimensions: int  # 0 while there are none
    present: Mask  # by row

    def nearest(self, db: Transaction, vector: Floats, count: int, eligible: Mask) -> list[tuple[Rows, Floats]]:
        """Groups of eligible rows with their cosines. The best `count` are among them, and no row stands twice."""

    def fetch(self, db: Transaction, rows: Rows) -> Floats:
        """Unit vectors, and zeros for rows that have none."""


@dataclass(frozen=True)
class StoredVectors:
    position: str
    codes: Codes | None = None  # where they are held in files


class VectorSource(Protocol):
    def catch_up(self, *, wait: bool = True, rebuild: bool = False) -> None: ...

    def latest(self) -> StoredVectors | None:
        """How far the index has come, or None if there is no sound one."""

    def as_of(self, db: Transaction, stored: StoredVectors, lag: Delta, row_limit: int) -> VectorSet:
        """The stored vectors together with those that the index has not reached."""


class CodeBlocks:
    """A vector set in this process's memory or in mapped files."""

    def __init__(self, blocks: list[Codes], row_limit: int) -> None:
        self._blocks = blocks
        self.dimensions = len(blocks[0].centre) if blocks else 0
        # Slots run on from one block into the next.
        self._slot_of_row = np.full(row_limit, -1, np.int32)
        first = 0
        for block in blocks:
            self._slot_of_row[block.rows] = np.arange(first, first + len(block.rows), dtype=np.int32)
            first += len(block.rows)
        self.present: Mask = self._slot_of_row >= 0
        self._last_allowed: tuple[Mask | None, list[Mask]] = (None, [])

    def nearest(self, db: Transaction, vector: Floats, count: int, eligible: Mask) -> list[tuple[Rows, Floats]]:
        # Recalls without a filter all bring the snapshot's one mask, which never changes.
        mask, allowed = self._last_allowed
        if mask is not eligible:
            allowed = [eligible.take(block.rows) for block in self._blocks]
            self._last_allowed = eligible, allowed
        return [block.nearest(vector, count, slots) for block, slots in zip(self._blocks, allowed, strict=True)]

    def fetch(self, db: Transaction, rows: Rows) -> Floats:
        slots = self._slot_of_row[rows]
        if len(self._blocks) == 1 and (slots >= 0).all():
            return self._blocks[0].decode(slots)
        vectors = np.zeros((len(rows), self.dimensions), np.float32)
        for block in self._blocks:
            here = (slots >= 0) & (slots < len(block.rows))
            vectors[here] = block.decode(slots[here])
            slots = slots - len(block.rows)
        return vectors
