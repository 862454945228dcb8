"""A log's bytes as UTF-8, whether the file is compressed or was saved as UTF-16."""

from __future__ import annotations

import codecs
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from bethink.config import MEGABYTE, LimitsConfig
from bethink.core.errors import UnreadableFileError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SQLITE_MAGIC = b"SQLite format 3\0"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_BLOCK_BYTES = 1 << 16
# Conversations pack to between a third and a thirtieth of their size. Far beyond that, a file is a bomb.
_LIKELY_RATIO = 100


class Allowance:
    """What a packed file may unpack to. A log may have any size, as long as the file's own size accounts for it."""

    def __init__(self, path: Path, limits: LimitsConfig) -> None:
        self._megabytes = limits.unpacked_mb
        self._left = max(limits.unpacked_mb * MEGABYTE, _LIKELY_RATIO * path.stat().st_size)

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise UnpackedSizeError(f"it unpacks to over {self._megabytes} MB: raise limits.unpacked_mb")


class UnpackedSizeError(UnreadableFileError):
    """A packed file is past its allowance."""


def check_unpacked_size(path: Path, allowance: Allowance) -> None:
    """Unpacking alone is a hundred times quicker than reading, so a bomb is refused before any of it is stored."""
    with path.open("rb") as file:
        if file.peek(4).startswith(_ZSTD_MAGIC):
            with suppress(zstd.ZstdError, EOFError), zstd.ZstdFile(file) as unpacked:  # The reading reports damage.
                while block := unpacked.read(MEGABYTE):
                    allowance.spend(len(block))


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader[Any]]:
    with io.BufferedReader(io.FileIO(path), _BLOCK_BYTES) as file:
        start = file.peek(4)
        if start.startswith(_ZSTD_MAGIC):
            yield io.BufferedReader(_Blocks(_decompressed(file)), _BLOCK_BYTES)
        elif start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            yield io.BufferedReader(_Blocks(_from_utf16(file)), _BLOCK_BYTES)
        else:
            yield file


def as_text(raw: bytes) -> str:
    try:
        text = raw.decode()
    except UnicodeDecodeError:
        # One bad byte in UTF-8 spoils a character; a line with no valid sequence at all is in a legacy code page.
        is_legacy = raw.decode(errors="ignore").isascii()
        text = raw.decode("cp1252" if is_legacy else "utf-8", errors="replace")
    return text.lstrip("\ufeff\0")


def decompress(data: bytes, limit: int) -> bytes | None:
    """None if the data is damaged, or larger than `limit` once unpacked."""
    try:
        unpacker = zstd.ZstdDecompressor()
        unpacked = unpacker.decompress(data, limit)
    except zstd.ZstdError:
        return None
    return unpacked if unpacker.eof else None


def _decompressed(file: IO[bytes]) -> Iterator[bytes]:
    try:
        with zstd.ZstdFile(file) as unpacked:
            while block := unpacked.read1(_BLOCK_BYTES):
                yield block
    except (zstd.ZstdError, EOFError) as error:
        raise UnreadableFileError("its Zstandard data is damaged or cut short") from error


def _from_utf16(file: IO[bytes]) -> Iterator[bytes]:
    blocks = iter(lambda: file.read(_BLOCK_BYTES), b"")
    return (text.encode() for text in codecs.iterdecode(blocks, "utf-16", errors="replace"))


class _Blocks(io.RawIOBase):
    """A stream over an iterator of non-empty blocks."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._rest = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._rest or next(self._blocks, b"")
        size = min(len(buffer), len(block))
        buffer[:size], self._rest = block[:size], block[size:]
        return size
