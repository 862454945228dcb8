"""Deletions wait in a queue and are applied together, which costs one pass over a column however many there are."""

import numpy as np

from bethink.lexical._segment import Segment
from bethink.lexical._snapshot import Mask


class DeletionQueue:
    def __init__(self) -> None:
        # For each field and term: how many documents were buffered when it was deleted. Later ones are spared.
        self._terms: dict[str, dict[str | int, int]] = {}

    def __bool__(self) -> bool:
        return bool(self._terms)

    def add(self, field: str, term: str | int, buffered: int) -> None:
        self._terms.setdefault(field, {})[term] = buffered

    def victims(self, segment: Segment, *, from_buffer: bool) -> Mask:
        victims = np.zeros(segment.max_doc, bool)
        for field, terms in self._terms.items():
            if field in segment.numbers:
                values = segment.numbers[field]["values"]
                docs = np.flatnonzero(np.isin(values, list(terms)) & (segment.numbers[field]["present"] != 0))
                if from_buffer:
                    docs = docs[docs < [terms[value] for value in values[docs].tolist()]]
                victims[docs] = True
                continue
            postings = segment.postings[field]
            for term, ordinal in postings.find_all(terms):
                holders = postings.documents(ordinal)[1]
                victims[holders[holders < terms[term]] if from_buffer else holders] = True
        return victims
