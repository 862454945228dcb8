"""The vector index: four files that only grow, and a manifest that says how much of them counts."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bethink.core import disk
from bethink.store import changes
from bethink.store.catalog import Catalog
from bethink.store.changes import Delta
from bethink.store.database import Transaction, batches
from bethink.store.search.derived import DerivedIndex
from bethink.store.search.vector_codes import EXACT_SCAN_LIMIT, Codes, Floats, Rows, bit_words, unpack
from bethink.store.search.vector_source import CodeBlocks, StoredVectors
from bethink.store.tables import passages, vectors

_LAYOUT_VERSION = 1
_TYPES = {"rows": "<i8", "scales": "<f4", "values": "i1", "bits": "<u8"}
_BATCH = 8192
# Larger files are checked by `is_sound` alone: reading them whole would slow every start.
_CHECKED_ON_OPENING_BYTES = 32_000_000


@dataclass
class _Manifest:
    position: str = changes.START
    count: int = 0
    removed: int = 0  # passages deleted since the build, whose vectors are still in the files
    centre: list[float] = field(default_factory=list)
    centred_at: int = 0  # the count when the centre was taken
    checksums: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_TYPES, 0))

    def shape(self, name: str) -> tuple[int, ...]:
        width = {"values": (len(self.centre),), "bits": (bit_words(len(self.centre)),)}.get(name, ())
        return (self.count, *width)

    def size(self, name: str) -> int:
        return int(np.prod(self.shape(name))) * np.dtype(_TYPES[name]).itemsize


class VectorIndex(DerivedIndex):
    def __init__(self, catalog: Catalog, root: Path, model: str) -> None:
        super().__init__(catalog, root, "vectors", f"{_LAYOUT_VERSION} {model}")
        self.model = model
        self._checked: Path | None = None

    def latest(self) -> StoredVectors | None:
        """What is on disk, or None if there is no sound index."""
        folder = self.folder()
        return self._open(folder) if folder else None

    def as_of(self, db: Transaction, stored: StoredVectors, lag: Delta, row_limit: int) -> CodeBlocks:
        unreached = self._read(db, _new_rows(stored.codes, lag))
        blocks = [Codes.encode(rows, block, block.mean(axis=0)) for rows, block in unreached]
        return CodeBlocks([stored.codes, *blocks] if stored.codes else blocks, row_limit)

    def is_sound(self, folder: Path) -> bool:
        """Check every byte."""
        return _load(folder, np.inf) is not None

    def stored_position(self, folder: Path) -> str | None:
        stored = self._open(folder)
        return stored.position if stored else None

    def _open(self, folder: Path) -> StoredVectors | None:
        loaded = _load(folder, 0 if folder == self._checked else _CHECKED_ON_OPENING_BYTES)
        self._checked = folder if loaded else None
        return StoredVectors(loaded[0].position, loaded[1]) if loaded else None

    def _build(self, db: Transaction, folder: Path) -> None:
        folder.mkdir()
        rows = passages.all_rows(db)
        manifest = _Manifest()
        sample = [block for _, block in self._read(db, rows[:: max(1, len(rows) // 4000)])]
        if sample:
            manifest.centre = np.concatenate(sample).mean(axis=0).tolist()
        self._append(db, folder, manifest, rows, fresh_centre=True)

    def _advance(self, db: Transaction, folder: Path, delta: Delta) -> bool:
        loaded = _load(folder, 0)
        if loaded is None:
            return False
        manifest, codes = loaded
        if codes and delta.removed:
            manifest.removed += int(np.isin(codes.rows, list(delta.removed)).sum())
        mostly_dead = manifest.removed > manifest.count / 3
        centre_outdated = manifest.count > max(EXACT_SCAN_LIMIT, 4 * manifest.centred_at)
        if mostly_dead or centre_outdated:
            return False
        self._append(db, folder, manifest, _new_rows(codes, delta))
        return True

    def _append(
        self, db: Transaction, folder: Path, manifest: _Manifest, rows: list[int], *, fresh_centre: bool = False
    ) -> None:
        for found, block in self._read(db, rows):
            manifest.centre = manifest.centre or block.mean(axis=0).tolist()
            codes = Codes.encode(found, block, np.array(manifest.centre, np.float32))
            for name, dtype in _TYPES.items():
                data = getattr(codes, name).astype(dtype, copy=False).tobytes()
                _write_at(folder / name, manifest.size(name), data)
                manifest.checksums[name] = zlib.crc32(data, manifest.checksums[name])
            manifest.count += len(found)
        manifest.position = changes.head(db)
        if fresh_centre:
            manifest.centred_at = manifest.count
        body = json.dumps(asdict(manifest)).encode()
        (folder / "manifest.new").unlink(missing_ok=True)
        _write_at(folder / "manifest.new", 0, b"%08x\n%s" % (zlib.crc32(body), body))
        disk.rename(folder / "manifest.new", folder / "manifest")

    def _read(self, db: Transaction, rows: list[int]) -> Iterator[tuple[Rows, Floats]]:
        for batch in batches(rows, _BATCH):
            if found := sorted(vectors.of_rows(db, self.model, batch)):
                yield np.array([row for row, _ in found], np.int64), unpack([vector for _, vector in found])


def _new_rows(stored: Codes | None, delta: Delta) -> list[int]:
    rows: Iterable[int] = delta.added | delta.embedded
    wanted = np.array(sorted(rows), np.int64)
    if stored and len(wanted):
        wanted = wanted[~np.isin(wanted, stored.rows[stored.rows >= wanted[0]])]
    return [int(row) for row in wanted]


def _write_at(path: Path, offset: int, data: bytes) -> None:
    """Write over whatever a killed process left past the manifest's count."""
    with path.open("r+b" if path.exists() else "wb") as file:
        file.seek(offset)
        file.write(data)
        file.flush()
        disk.flush(file.fileno())


def _load(folder: Path, checked_bytes: float) -> tuple[_Manifest, Codes | None] | None:
    try:
        checksum, _, body = (folder / "manifest").read_bytes().partition(b"\n")
        if checksum != b"%08x" % zlib.crc32(body):
            return None
        manifest = _Manifest(**json.loads(body))
        if not manifest.count:
            return manifest, None
        arrays: dict[str, NDArray[Any]] = {
            name: np.asarray(np.memmap(folder / name, dtype, "r", shape=manifest.shape(name)))
            for name, dtype in _TYPES.items()
        }
    except (FileNotFoundError, ValueError):  # NumPy's word for a file that is too short
        return None
    for name, array in arrays.items():
        if array.nbytes <= checked_bytes and zlib.crc32(array.data) != manifest.checksums[name]:
            return None
    return manifest, Codes(centre=np.array(manifest.centre, np.float32), **arrays)
