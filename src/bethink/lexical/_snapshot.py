"""Segments with their deletions, and the statistics of their live documents."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from bethink.lexical._postings import Array
from bethink.lexical._schema import KeywordField, Schema, TextField
from bethink.lexical._segment import Segment

Mask = NDArray[np.bool_]


class LiveSegment:
    """A segment and which of its documents are live (None: all). Immutable, so snapshots share it."""

    def __init__(self, segment: Segment, live: Mask | None = None) -> None:
        self.segment = segment
        self.live = live
        self.doc_count = segment.max_doc if live is None else int(np.count_nonzero(live))

    def mask(self) -> Mask:
        return np.ones(self.segment.max_doc, bool) if self.live is None else self.live

    def without(self, deleted: Mask) -> "LiveSegment":
        return LiveSegment(self.segment, self.mask() & ~deleted) if (self.mask() & deleted).any() else self

    @cached_property
    def total_lengths(self) -> dict[str, int]:
        return {
            name: int((postings.lengths if self.live is None else postings.lengths * self.live).sum(dtype=np.int64))
            for name, postings in self.segment.postings.items()
        }

    @cached_property
    def live_doc_freqs(self) -> dict[str, Array]:
        """Room for the kernel to note each term's live documents, plus one, when it first counts them."""
        return {name: np.zeros(len(postings), np.uint32) for name, postings in self.segment.postings.items()}


class Snapshot:
    """Documents numbered through a sequence of segments, oldest first."""

    def __init__(self, schema: Schema, parts: Sequence[LiveSegment]) -> None:
        self.parts = tuple(parts)
        *self.bases, self.max_doc = accumulate((part.segment.max_doc for part in parts), initial=0)
        self.doc_count = sum(part.doc_count for part in parts)
        self.boosts = {name: f.boost for name, f in schema.items() if isinstance(f, TextField | KeywordField)}

    def locate(self, doc: int) -> tuple[Segment, int]:
        place = bisect_right(self.bases, doc) - 1
        return self.parts[place].segment, doc - self.bases[place]

    def average_length(self, field: str) -> float:
        return sum(part.total_lengths[field] for part in self.parts) / (self.doc_count or 1)

    def live(self) -> Mask:
        return np.concatenate([np.empty(0, bool), *(part.mask() for part in self.parts)])

    def lengths(self, field: str, docs: Array) -> NDArray[np.int64]:
        order, lengths = docs.argsort(), np.empty(len(docs), np.int64)
        rising = docs[order]
        edges = pairwise(rising.searchsorted([*self.bases, self.max_doc]).tolist())
        for base, part, (start, end) in zip(self.bases, self.parts, edges, strict=True):
            if start < end:
                lengths[order[start:end]] = part.segment.postings[field].lengths[rising[start:end] - base]
        return lengths

    def postings(self, field: str, term: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The live documents that hold the term, and how often."""
        all_docs, all_freqs = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for base, part in zip(self.bases, self.parts, strict=True):
            postings = part.segment.postings[field]
            if (ordinal := postings.find(term)) is not None:
                where, docs = postings.documents(ordinal)
                live = slice(None) if part.live is None else part.live[docs]
                all_docs.append(docs[live].astype(np.int64) + base)
                all_freqs.append(postings.frequencies(where)[live].astype(np.int64))
        return np.concatenate(all_docs), np.concatenate(all_freqs)
