"""Which segments to merge, and merging them. Only neighbours merge, so documents keep their order and ties stand."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from bethink.lexical._commit import HeldSegment
from bethink.lexical._packing import pack_dictionary, pack_postings
from bethink.lexical._postings import Array, Dictionary, Postings
from bethink.lexical._schema import Schema
from bethink.lexical._segment import Sections
from bethink.lexical._snapshot import LiveSegment
from bethink.lexical._stored import pack_stored

_MIN_SEGMENTS = 8
_MIN_GROWTH = 3  # A merge triples a document's segment, so the document is rewritten a logarithmic number of times.
# A merge takes several times its size in memory, and its caller waits, so it is kept small beside the whole index.
_MAX_MERGED_BYTES = 12 << 20
_MAX_MERGED_SHARE = 1 / 16


def choose_merge(segments: Sequence[HeldSegment]) -> slice | None:
    """The next automatic merge: a segment that is mostly deleted, or a run of neighbours of like size."""
    for i, (_, part) in enumerate(segments):
        if part.doc_count * 2 < part.segment.max_doc:
            return slice(i, i + 1)
    if len(segments) < _MIN_SEGMENTS:
        return None
    limit = max(_MAX_MERGED_BYTES, sum(file.size for file, _ in segments) * _MAX_MERGED_SHARE)
    for start in range(len(segments)):
        if length := _run_length(segments[start:], limit):
            return slice(start, start + length)
    return None


def _run_length(segments: Sequence[HeldSegment], limit: float) -> int:
    """How many of the first segments are worth merging: many small ones, or a few that nearly reach the limit."""
    docs = largest = size = length = 0
    for count, (file, part) in enumerate(segments, 1):
        docs, largest, size = docs + part.doc_count, max(largest, part.doc_count), size + file.size
        if size > limit:
            break
        many = count >= _MIN_SEGMENTS and docs >= _MIN_GROWTH * largest
        if many or (size > limit / 2 and 2 * docs >= 3 * largest):
            length = count
    return length


def merge_sections(schema: Schema, parts: Sequence[LiveSegment]) -> Sections:
    """The sections of a segment that has the parts' live documents, and nothing of the others."""
    segments = [part.segment for part in parts]
    live = np.concatenate([part.mask() for part in parts])
    numbering = np.where(live, np.cumsum(live) - 1, -1).astype(np.int32)
    new_docs = np.split(numbering, np.cumsum([segment.max_doc for segment in segments])[:-1])
    sections: Sections = {}
    for name in segments[0].postings:
        fields = [segment.postings[name] for segment in segments]
        lengths = np.concatenate([postings.lengths for postings in fields])[live]
        sections[f"postings:{name}"] = pack_postings(*_tokens(fields, new_docs), lengths)
    for name in segments[0].forms:
        sections[f"forms:{name}"] = pack_dictionary(*_tokens([segment.forms[name] for segment in segments], new_docs))
    for name, column in segments[0].numbers.items():
        sections[f"numbers:{name}"] = {
            key: np.concatenate([segment.numbers[name][key] for segment in segments])[live] for key in column
        }
    if width := sum(field.stored for field in schema.values()):
        values = (value for segment in segments for value in segment.stored or ())
        sections["stored"] = pack_stored(list(compress(values, np.repeat(live, width).tolist())), width)
    return sections


def _tokens(dictionaries: Sequence[Dictionary], new_docs: Sequence[Array]) -> tuple[list[str], Array]:
    """All terms, and the live tokens that refer to them."""
    terms: list[str] = []
    tokens = []
    for dictionary, numbering in zip(dictionaries, new_docs, strict=True):
        where, docs = dictionary.documents()
        ids = np.arange(len(terms), len(terms) + len(dictionary), dtype=np.uint32)
        rows = np.zeros((len(docs), 3), np.uint32)
        rows[:, 0] = np.repeat(ids, np.diff(dictionary.term_starts()))
        rows[:, 1] = numbering.take(docs)
        if isinstance(dictionary, Postings):
            positions = dictionary.positions(where)
            rows = np.repeat(rows, dictionary.frequencies(where), axis=0)
            rows[:, 2] = positions << np.uint32(1)
        tokens.append(rows if numbering.min() >= 0 else rows.compress(rows[:, 1].view(np.int32) >= 0, axis=0))
        terms += dictionary.terms()
    return terms, np.concatenate(tokens)
