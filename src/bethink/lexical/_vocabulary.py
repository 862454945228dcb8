"""Finds a field's words by how they are spelt. The dictionaries' bytes are scanned, and few entries are decoded."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from bethink.lexical._buffer import FORM_SEPARATOR
from bethink.lexical._postings import Array, Dictionary, encode
from bethink.lexical._snapshot import Mask, Snapshot

Finder = Callable[[Dictionary, bool], Array]  # the ordinals of a dictionary's entries, given whether it is of forms

_LEAD_BYTE = 0xC0  # and above, in UTF-8
_BIT_OF_BYTE = np.array([(byte < _LEAD_BYTE) << (byte % 64) for byte in range(256)], np.uint64)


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
            docs, live = dictionary.documents(ordinal)[1], snapshot.parts[number].live
            docs = docs if live is None else docs[live[docs]]
            if len(docs) and (allowed is None or allowed[snapshot.bases[number] :][docs].any()):
                yield pair
                break


def containing(part: str) -> Finder:
    pattern = re.compile(re.escape(encode(part)))

    def find(dictionary: Dictionary, _is_of_forms: bool) -> Array:
        starts = [found.start() for found in pattern.finditer(dictionary.arrays["term_bytes"].data)]
        offsets = dictionary.arrays["term_offsets"]
        return np.unique(offsets.searchsorted(np.array(starts, offsets.dtype), side="right") - 1)

    return find


def resembling(word: str, edits: int) -> Finder:
    """Entries of about the word's length and letters, which begin or end as it does."""
    spelt, width = np.frombuffer(encode(word), np.uint8), len(encode(max(word)))
    letters, edge = np.bitwise_or.reduce(_BIT_OF_BYTE[spelt]), min(len(spelt), 2)

    def find(dictionary: Dictionary, is_of_forms: bool) -> Array:
        data, offsets = dictionary.arrays["term_bytes"], dictionary.arrays["term_offsets"]
        starts = offsets[:-1]
        ends = np.flatnonzero(data == ord(FORM_SEPARATOR)) if is_of_forms else offsets[1:]
        lengths = ends - starts
        at = np.flatnonzero(
            (lengths >= max(len(spelt) - edits * width, edge)) & (lengths <= len(spelt) + edits * width)
        )
        first, last = starts[at], ends[at] - 1
        begins_so = (data[first] == spelt[0]) & (data[first + edge - 1] == spelt[edge - 1])
        at = at[begins_so | ((data[last] == spelt[-1]) & (data[last - edge + 1] == spelt[-edge]))]
        first, last = starts[at], ends[at] - 1
        held = np.zeros(len(at), np.uint64)
        for step in range(len(spelt) + edits * width):
            held |= _BIT_OF_BYTE[data[np.minimum(first + step, last)]]
        most = edits * max(width - 1, 1)
        close: Array = at[(np.bitwise_count(held & ~letters) <= most) & (np.bitwise_count(letters & ~held) <= most)]
        return close

    return find
