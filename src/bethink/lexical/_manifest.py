"""The manifest: the one file that says what a commit consists of."""

import binascii
import json
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from bethink.lexical._analyzer import ANALYSIS_VERSION
from bethink.lexical._errors import CorruptIndexError
from bethink.lexical._schema import Schema
from bethink.lexical._segment import FORMAT_VERSION, require_version
from bethink.lexical._snapshot import Mask


@dataclass(frozen=True)
class SegmentEntry:
    id: int
    checksum: str
    live: str | None  # See pack_live.


@dataclass(frozen=True)
class Manifest:
    schema: Schema
    generation: int = 0
    next_segment: int = 1
    segments: tuple[SegmentEntry, ...] = ()
    metadata: Mapping[str, str] = field(default_factory=dict)
    analysis_version: int = ANALYSIS_VERSION

    def to_bytes(self) -> bytes:
        commit = {
            "analysis_version": self.analysis_version,
            "generation": self.generation,
            "next_segment": self.next_segment,
            "schema": self.schema.to_dict(),
            "segments": [asdict(entry) for entry in self.segments],
            "metadata": dict(self.metadata),
        }
        return json.dumps({"format_version": FORMAT_VERSION, "checksum": _checksum(commit), "commit": commit}).encode()

    @classmethod
    def from_bytes(cls, data: bytes, path: Path) -> "Manifest":
        try:
            document = json.loads(data)
            require_version(_typed(document["format_version"], int), path)
            commit = document["commit"]
            if _checksum(commit) != document["checksum"]:
                raise CorruptIndexError(path, "its checksum is wrong")
            return cls(
                Schema.from_dict(commit["schema"]),
                _typed(commit["generation"], int),
                _typed(commit["next_segment"], int),
                tuple(
                    SegmentEntry(_typed(entry["id"], int), _typed(entry["checksum"], str), entry["live"])
                    for entry in commit["segments"]
                ),
                dict(commit["metadata"]),
                _typed(commit["analysis_version"], int),
            )
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise CorruptIndexError(path, "it is not a manifest") from error


def _typed(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise TypeError(value)
    return value


def _checksum(commit: object) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(commit, separators=(",", ":")).encode())


def pack_live(live: Mask | None) -> str | None:
    """A bit for each document, deflated, in Base64."""
    if live is None:
        return None
    return binascii.b2a_base64(zlib.compress(np.packbits(live).tobytes(), 1), newline=False).decode()


def unpack_live(packed: str | None, max_doc: int, path: Path) -> Mask | None:
    if packed is None:
        return None
    size = -(-max_doc // 8)
    try:
        bits = zlib.decompressobj().decompress(binascii.a2b_base64(packed), size + 1)
    except (ValueError, TypeError, zlib.error):
        bits = b""
    if len(bits) != size:
        raise CorruptIndexError(path, "a list of deletions does not fit its segment")
    return np.unpackbits(np.frombuffer(bits, np.uint8), count=max_doc).view(bool)
