"""Zstandard frames, of stored text and of whole arrays. Unpacking raises a ValueError for a bad frame."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import zstandard

from bethink.lexical._postings import Array

_TEXT_LEVEL = 5
_ARRAY_LEVEL = 1
_MAX_RATIO = 1 << 15  # The format allows no more, so a frame that claims it is forged.
_DICTIONARY_BYTES = 256 << 10  # More would not stay in the processor's cache.
_MIN_TRAINING_BLOCKS = 256
_TEXT_PER_DICTIONARY_BYTE = 32
_SAMPLE_BYTES = 4 << 10
_SAMPLES = 2048


def pack_blocks(blocks: Sequence[bytes]) -> tuple[bytes, list[bytes]]:
    """A dictionary of what the blocks have in common, empty if they are few, and a frame for each."""
    dictionary = b""
    if len(blocks) >= _MIN_TRAINING_BLOCKS:
        size = min(sum(map(len, blocks)) // _TEXT_PER_DICTIONARY_BYTE, _DICTIONARY_BYTES)
        samples = [block[:_SAMPLE_BYTES] for block in blocks[:: len(blocks) // _SAMPLES or 1]]
        with suppress(zstandard.ZstdError):  # They have too little in common.
            trained = zstandard.train_dictionary(size, [*samples], k=200, d=6, steps=1, split_point=1.0, accel=4)
            dictionary = trained.as_bytes()
    compressor = zstandard.ZstdCompressor(_TEXT_LEVEL, _loaded(dictionary), write_dict_id=False)
    return dictionary, list(map(compressor.compress, blocks))


def _loaded(dictionary: bytes) -> zstandard.ZstdCompressionDict | None:
    return zstandard.ZstdCompressionDict(dictionary) if dictionary else None


class Unpacker:
    """Unpacks frames for any number of threads."""

    def __init__(self, dictionary: bytes = b"") -> None:
        self._dictionary = dictionary
        self._spare: list[zstandard.ZstdDecompressor] = []  # Making one takes as long as unpacking a block.

    def unpack(self, frame: memoryview) -> bytes:
        try:
            if not 0 <= zstandard.frame_content_size(frame) <= len(frame) * _MAX_RATIO:
                raise ValueError("a frame's size is impossible")
            try:
                decompressor = self._spare.pop()
            except IndexError:
                decompressor = zstandard.ZstdDecompressor(_loaded(self._dictionary))
            data = decompressor.decompress(frame)
        except zstandard.ZstdError as error:
            raise ValueError(error) from error
        self._spare.append(decompressor)
        return data


def pack_array(array: Array, as_steps: bool) -> bytes:
    """All lowest bytes, then all next ones, and so on; `as_steps`, of each item's difference from the one before."""
    items = np.diff(array, prepend=array.dtype.type(0)).astype(array.dtype, copy=False) if as_steps else array
    return zstandard.compress(items.view(np.uint8).reshape(len(items), -1).T.tobytes(), _ARRAY_LEVEL)


def unpack_array(frame: memoryview, kind: np.dtype, count: int, as_steps: bool) -> Array:
    planes = np.frombuffer(Unpacker().unpack(frame), np.uint8).reshape(kind.itemsize, count)
    array = np.zeros(count, kind)
    for i, plane in enumerate(planes):
        if plane.any():
            array.view(np.uint8)[i :: kind.itemsize] = plane
    return array.cumsum(dtype=kind, out=array) if as_steps else array
