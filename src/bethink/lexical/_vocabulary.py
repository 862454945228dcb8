"""Finds a field's words by how they are spelt. The kernel sifts each dictionary, so few entries are decoded."""

from collections.abc import Callable, Iterator
from weakref import WeakKeyDictionary

from bethink.lexical._buffer import FORM_SEPARATOR
from bethink.lexical._characters import MAX_FORM_LENGTH
from bethink.lexical._kernel import searching
from bethink.lexical._postings import Dictionary, encode
from bethink.lexical._snapshot import Mask, Snapshot

Finder = Callable[[searching.Spellings], list[int]]  # the ordinals of a dictionary's entries

_SPELLINGS: WeakKeyDictionary[Dictionary, searching.Spellings] = WeakKeyDictionary()  # made at its first search


def words(
    snapshot: Snapshot, field: str, find: Finder, wanted: Callable[[str], bool], allowed: Mask | None
) -> Iterator[tuple[str, str]]:
    """Each word with its term, the shortest first, if a live and allowed document holds it."""
    places: dict[str, list[tuple[int, Dictionary, int]]] = {}
    for number, part in enumerate(snapshot.parts):
        forms = part.segment.forms.get(field)
        for dictionary in filter(None, (part.segment.postings[field], forms)):
            for ordinal in find(_spellings_of(dictionary, dictionary is forms)):
                places.setdefault(dictionary.term(ordinal), []).append((number, dictionary, ordinal))
    pairs: dict[tuple[str, str], list[tuple[int, Dictionary, int]]] = {}
    for entry, its_places in places.items():
        word, _, term = entry.partition(FORM_SEPARATOR)
        if wanted(word):
            pairs.setdefault((word, term or word), []).extend(its_places)
    for pair in sorted(pairs, key=lambda pair: (len(pair[0]), pair)):
        for number, dictionary, ordinal in pairs[pair]:
            masks = [snapshot.parts[number].live, None if allowed is None else allowed[snapshot.bases[number] :]]
            if _is_held(dictionary, ordinal, [mask for mask in masks if mask is not None]):
                yield pair
                break


def containing(part: str) -> Finder:
    spelt = encode(part)
    return lambda spellings: spellings.containing(spelt)


def resembling(word: str, edits: int) -> Finder:
    """Entries of about the word's length and letters, which begin or end as it does."""
    spelt, width, edits = encode(word), len(encode(max(word))), min(edits, MAX_FORM_LENGTH + len(word))
    return lambda spellings: spellings.resembling(spelt, edits * width, edits * max(width - 1, 1))


def _spellings_of(dictionary: Dictionary, is_of_forms: bool) -> searching.Spellings:
    if (known := _SPELLINGS.get(dictionary)) is None:
        data, offsets = dictionary.arrays["term_bytes"], dictionary.arrays["term_offsets"]
        known = _SPELLINGS[dictionary] = searching.Spellings(data, offsets, encode(FORM_SEPARATOR) * is_of_forms)
    return known


def _is_held(dictionary: Dictionary, ordinal: int, masks: list[Mask]) -> bool:
    """Every entry has a document, so without masks none need be read."""
    if not masks:
        return True
    docs = dictionary.documents(ordinal)[1]
    for mask in masks:
        docs = docs[mask[docs]]
    return bool(len(docs))
