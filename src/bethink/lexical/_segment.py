"""A segment: an immutable set of named arrays, and the checksummed file that holds them."""

import json
import struct
from collections.abc import Iterator, Mapping
from functools import cached_property
from mmap import mmap
from typing import Any

import numpy as np
import xxhash

from bethink.core.errors import FormatVersionError
from bethink.lexical._analyzer import get_analyzer
from bethink.lexical._compression import pack_array, unpack_array
from bethink.lexical._errors import CorruptIndexError
from bethink.lexical._postings import Array, Dictionary, Postings
from bethink.lexical._schema import Field, KeywordField, NumberField, Schema, TextField
from bethink.lexical._stored import ABSENT, StoredValues

FORMAT_VERSION = 2
MAX_DOCS = (1 << 31) - 1

Sections = dict[str, dict[str, Array]]
"""Arrays by section and name. A section is `stored`, or `postings:`, `forms:` or `numbers:` and a field's name."""

_MAGIC = b"BTHKSEG\n"
_HEADER = struct.Struct("<8sII")  # Magic, format version, bytes in the table of contents.
_CHECKSUM_BYTES = 8
_ALIGNMENT = 8
_ARRAY_TYPES = {kind: np.dtype("<" + kind) for kind in ("u1", "u2", "u4", "u8", "i8")}
# These grow with the postings and the text, and are read where they lie. Other arrays are packed if they are large.
_MAPPED = {"postings": ("docs", "codes", "positions1", "positions2", "positions4"), "stored": ("data",)}
_MIN_PACKED_BYTES = 64 << 10
_MOSTLY = 0.9


def has_forms(field: Field) -> bool:
    """Whether the field keeps the words behind its stems, for prefix queries."""
    return isinstance(field, TextField) and get_analyzer(field.analyzer).stems


class Segment:
    """Checked views of a segment's arrays. `source` names it in errors."""

    def __init__(self, schema: Schema, max_doc: int, sections: Mapping[str, Mapping[str, Array]], source: str) -> None:
        self.max_doc = max_doc
        self.source = source
        self.postings: dict[str, Postings] = {}
        self.numbers: dict[str, Mapping[str, Array]] = {}
        for name, field in schema.items():
            if isinstance(field, TextField | KeywordField):
                self.postings[name] = Postings(sections.get(f"postings:{name}", {}), max_doc, source)
            if isinstance(field, NumberField):
                self.numbers[name] = self._column(sections.get(f"numbers:{name}", {}))
        self._forms = {name: sections.get(f"forms:{name}", {}) for name, field in schema.items() if has_forms(field)}
        self._stored_names = [name for name, field in schema.items() if field.stored]
        width = len(self._stored_names)
        self.stored = StoredValues(sections.get("stored", {}), width, max_doc, source) if width else None

    @cached_property
    def forms(self) -> dict[str, Dictionary]:
        """Few queries need these, so they are unpacked when first asked for."""
        return {name: Dictionary(arrays, self.max_doc, self.source) for name, arrays in self._forms.items()}

    def _column(self, arrays: Mapping[str, Array]) -> Mapping[str, Array]:
        shapes = {name: (array.dtype.str[1:], len(array)) for name, array in arrays.items()}
        if shapes != {"values": ("i8", self.max_doc), "present": ("u1", self.max_doc)}:
            raise CorruptIndexError(self.source, "a column of numbers has the wrong shape")
        return arrays

    def stored_fields(self, doc: int) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        try:
            for i, value in enumerate(self.stored.document(doc) if self.stored else ()):
                if value != ABSENT:
                    name = self._stored_names[i]
                    fields[name] = int(value) if name in self.numbers else value.decode("utf-8", "surrogatepass")
        except ValueError:
            raise CorruptIndexError(self.source, "a stored value cannot be decoded") from None
        return fields


def serialize(max_doc: int, sections: Sections) -> Iterator[bytes | memoryview]:
    """The file, piece by piece. The last piece is the checksum."""
    contents: dict[str, dict[str, list[str | int]]] = {}
    body: list[bytes | memoryview] = []
    offset = 0
    for section, arrays in sorted(sections.items()):
        for name, array in arrays.items():
            kind = array.dtype.str[1:]
            array = np.ascontiguousarray(array, _ARRAY_TYPES[kind])
            data: bytes | memoryview = array.view(np.uint8).data
            entry = contents.setdefault(section, {})[name] = [kind, offset, len(array)]
            if len(data) >= _MIN_PACKED_BYTES and name not in _MAPPED.get(section.partition(":")[0], ()):
                as_steps = bool((array[1:] >= array[:-1]).mean() > _MOSTLY)
                data = pack_array(array, as_steps)
                entry += [len(data), as_steps]
            body += [data, bytes(-len(data) % _ALIGNMENT)]
            offset += len(data) + len(body[-1])
    table = json.dumps({"max_doc": max_doc, "sections": contents}, separators=(",", ":")).encode()
    table += b" " * (-len(table) % _ALIGNMENT)
    checksum = xxhash.xxh3_64()
    for piece in (_HEADER.pack(_MAGIC, FORMAT_VERSION, len(table)), table, *body):
        checksum.update(piece)
        yield piece
    yield checksum.digest()


def verify(data: mmap | bytes, source: str, expected_checksum: str | None) -> str:
    """Check a file's bytes against its own checksum and the manifest's, and return it."""
    if len(data) < _HEADER.size + _CHECKSUM_BYTES or data[: len(_MAGIC)] != _MAGIC:
        raise CorruptIndexError(source, "it does not begin like a segment")
    checksum = xxhash.xxh3_64_hexdigest(memoryview(data)[:-_CHECKSUM_BYTES])
    for expected in (data[-_CHECKSUM_BYTES:].hex(), expected_checksum or checksum):
        if checksum != expected:
            raise CorruptIndexError(source, f"its checksum is {checksum}, not {expected}")
    return checksum


def deserialize(data: mmap | bytes, schema: Schema, source: str) -> Segment:
    """Lay the arrays over a verified file's bytes."""
    _, version, table_size = _HEADER.unpack_from(data)
    require_version(version, source)
    body = np.frombuffer(data, np.uint8)[_HEADER.size + table_size : -_CHECKSUM_BYTES]
    try:
        table = json.loads(data[_HEADER.size : _HEADER.size + table_size])
        sections = {name: _Section(body, dict(entries), source) for name, entries in table["sections"].items()}
        max_doc = table["max_doc"]
        if type(max_doc) is not int or not 0 < max_doc <= MAX_DOCS:
            raise ValueError(max_doc)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise CorruptIndexError(source, "its table of contents is malformed") from error
    return Segment(schema, max_doc, sections, source)


class _Section(Mapping[str, Array]):
    """A section's arrays, each laid over the file or unpacked from it when first asked for."""

    def __init__(self, body: Array, entries: dict[str, Any], source: str) -> None:
        self._body, self._entries, self._source = body, entries, source
        self._arrays: dict[str, Array] = {}

    def __getitem__(self, name: str) -> Array:
        if name not in self._arrays:
            entry = self._entries[name]
            try:
                self._arrays.setdefault(name, _array(self._body, *entry))
            except (ValueError, TypeError, KeyError, OverflowError) as error:
                raise CorruptIndexError(self._source, f"its array {name!r} is malformed") from error
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


def _array(body: Array, kind: str, offset: int, count: int, packed_size: int = 0, as_steps: bool = False) -> Array:
    size = packed_size or count * _ARRAY_TYPES[kind].itemsize
    if min(offset, size) < 0 or offset + size > len(body):
        raise ValueError(offset)
    data = body[offset : offset + size]
    array = (
        unpack_array(data.data, _ARRAY_TYPES[kind], count, as_steps) if packed_size else data.view(_ARRAY_TYPES[kind])
    )
    if not array.flags.aligned:
        raise ValueError(offset)
    return array


def require_version(version: int, source: object) -> None:
    if not 1 <= version <= FORMAT_VERSION:
        raise FormatVersionError(
            f"{source} has format version {version!r} and this release reads up to {FORMAT_VERSION}; "
            "upgrade bethink or rebuild the index"
        )
