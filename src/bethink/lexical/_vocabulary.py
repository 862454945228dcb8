"""Finds a field's words by how they are spelt. The dictionaries' bytes are scanned, and few entries are decoded."""

from collections.abc import Callable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from bethink.lexical._buffer import FORM_SEPARATOR
from bethink.lexical._postings import Array, Dictionary, encode
from bethink.lexical._snapshot import Mask, Snapshot

Finder = Callable[[Dictionary, bool], Array]  # the ordinals of a dictionary's entries, given whether it is of forms

_LEAD_BYTE = 0xC0  # and above, in UTF-8
_BIT_OF_BYTE = np.array([(byte < _LEAD_BYTE) << (byte % 64) for byte in range(256)], np.uint64)


class _Edges(NamedTuple):
    """For each entry of a dictionary: its word's first two bytes, its last two from the end, and its length."""

    heads: Array
    tails: Array
    lengths: Array


_EDGES: WeakKeyDictionary[Dictionary, _Edges] = WeakKeyDictionary()  # made at the first search of each


def words(
    snapshot: Snapshot, field: str, find: Finder, wanted: Callable[[str], bool], allowed: Mask | None
) -> Iterator[tuple[str, str]]:
    """Each word with its term, the shortest first, if a live and allowed document holds it."""
    places: dict[tuple[str, str], list[tuple[int, Dictionary, int]]] = {}
    for number, part in enumerate(snapshot.parts):
        forms = part.segment.forms.get(field)
        for dictionary in filter(None, (part.segment.postings[field], forms)):
            for ordinal in find(dictionary, dictionary is forms).tolist():
                word, _, term = dictionary.term(ordinal).partition(FORM_SEPARATOR)
                if wanted(word):
                    places.setdefault((word, term or word), []).append((number, dictionary, ordinal))
    for pair in sorted(places, key=lambda pair: (len(pair[0]), pair)):
        for number, dictionary, ordinal in places[pair]:
            masks = [snapshot.parts[number].live, None if allowed is None else allowed[snapshot.bases[number] :]]
            if _is_held(dictionary, ordinal, [mask for mask in masks if mask is not None]):
                yield pair
                break


def _is_held(dictionary: Dictionary, ordinal: int, masks: list[Mask]) -> bool:
    """Every entry has a document, so without masks none need be read."""
    if not masks:
        return True
    docs = dictionary.documents(ordinal)[1]
    for mask in masks:
        docs = docs[mask[docs]]
    return bool(len(docs))


def containing(part: str) -> Finder:
    """Several bytes are compared at a time. Wherever the part stands, it covers one whole group of that many."""
    spelt = np.frombuffer(encode(part), np.uint8)
    width = 4 if len(spelt) >= 7 else 2 if len(spelt) >= 3 else 1
    groups = [spelt[shift : shift + width].view(f"u{width}")[0] for shift in range(width) if len(spelt)]

    def find(dictionary: Dictionary, _is_of_forms: bool) -> Array:
        data, offsets = dictionary.arrays["term_bytes"], dictionary.arrays["term_offsets"]
        grouped = data[: len(data) - len(data) % width].view(f"u{width}")
        starts = np.concatenate([(grouped == group).nonzero()[0] * width - shift for shift, group in enumerate(groups)])
        starts = starts[(starts >= 0) & (starts <= len(data) - len(spelt))]
        for step in reversed(range(len(spelt))):
            if not len(starts):
                return starts
            starts = starts[data.take(starts + step) == spelt[step]]
        return np.unique(offsets.searchsorted(starts.astype(offsets.dtype), side="right") - 1)

    return find


def resembling(word: str, edits: int) -> Finder:
    """Entries of about the word's length and letters, which begin or end as it does."""
    spelt, width = np.frombuffer(encode(word), np.uint8), len(encode(max(word)))
    letters, edge = np.bitwise_or.reduce(_BIT_OF_BYTE[spelt]), min(len(spelt), 2)
    longest = len(spelt) + edits * width
    head, tail = (int.from_bytes(each[:edge].tobytes(), "little") for each in (spelt, spelt[::-1]))

    def find(dictionary: Dictionary, is_of_forms: bool) -> Array:
        data, offsets = dictionary.arrays["term_bytes"], dictionary.arrays["term_offsets"]
        if (known := _EDGES.get(dictionary)) is None:
            known = _EDGES[dictionary] = _edges(data, offsets, is_of_forms)
        # With one byte to go by, the second of each pair is left out.
        heads, tails = (known.heads, known.tails) if edge == 2 else (known.heads & 0xFF, known.tails & 0xFF)
        at = np.flatnonzero((heads == head) | (tails == tail))
        lengths = known.lengths.take(at)
        fits = (lengths >= max(len(spelt) - edits * width, edge)) & (lengths <= longest)
        at, lengths = at[fits], lengths[fits]
        places = np.minimum(np.arange(longest)[:, None], lengths - 1) + offsets.take(at).astype(np.intp)
        held = np.bitwise_or.reduce(_BIT_OF_BYTE.take(data.take(places)), axis=0)
        most = edits * max(width - 1, 1)
        close: Array = at[(np.bitwise_count(held & ~letters) <= most) & (np.bitwise_count(letters & ~held) <= most)]
        return close

    return find


def _edges(data: Array, offsets: Array, is_of_forms: bool) -> _Edges:
    starts = offsets[:-1].astype(np.intp)
    ends = np.flatnonzero(data == ord(FORM_SEPARATOR)) if is_of_forms else offsets[1:].astype(np.intp)

    def pairs(outer: Array, step: int) -> Array:
        both: Array = data.take(outer, mode="clip") | data.take(outer + step, mode="clip").astype(np.uint16) << 8
        return both

    return _Edges(pairs(starts, 1), pairs(ends - 1, -1), (ends - starts).astype(np.int32))
