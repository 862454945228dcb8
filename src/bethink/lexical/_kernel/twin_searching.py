"""Exhaustive search in NumPy; the reference for searching.pyx."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bethink.lexical._kernel.twin_spellings import Spellings as Spellings
from bethink.lexical._postings import K1, Array, Postings, saturation
from bethink.lexical._query import BooleanQuery, MatchAllQuery, Occur, PhraseQuery, Query, TermQuery, combine

if TYPE_CHECKING:  # A snapshot needs the schema, whose analyzers need the kernel.
    from bethink.lexical._plain import Joint
    from bethink.lexical._snapshot import Mask, Snapshot

Matches = tuple[NDArray[np.int64], NDArray[np.float64]]

# Adding and taking away this number rounds a score to a multiple of 2**-40. Sums of such multiples are exact, so they
# do not depend on the order of terms, and documents that should tie do. The step left over keeps every match above 0.
_ROUNDER = 4096.0
_STEP = 2.0**-40
_NOTHING: Matches = (np.empty(0, np.int64), np.empty(0))


class Searcher:
    """Runs checked and rewritten queries on a snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def doc_freq(self, field: str, term: str) -> int:
        return len(self._snapshot.postings(field, term)[0])

    def frequencies(self, field: str, terms: Sequence[str], docs: NDArray[np.int64]) -> NDArray[np.int32]:
        """Term frequencies in `docs`, which are distinct and rising."""
        result = np.zeros((len(terms), len(docs)), np.int32)
        for row, term in zip(result, terms, strict=True):
            holders, freqs = self._snapshot.postings(field, term)
            _, theirs, ours = np.intersect1d(holders, docs, return_indices=True)
            row[ours] = freqs[theirs]
        return result

    def evaluate(self, query: Query, docs: NDArray[np.int64] | None) -> Matches:
        """The live matches and their scores, by document; only among `docs` (distinct and rising) if given."""
        matches, scores = self._evaluate(query)
        wanted = slice(None) if docs is None else np.isin(matches, docs)
        return matches[wanted], scores[wanted]

    def top(self, query: Query, top_k: int, allowed: Mask | None, count: bool) -> tuple[list[int], list[float], int]:
        """The best documents, their scores and, if `count`, the number of matches."""
        docs, scores = self._evaluate(query)
        if allowed is not None:
            docs, scores = docs[allowed[docs]], scores[allowed[docs]]
        total = len(docs)
        if 0 < top_k < total:
            contenders = scores >= np.partition(scores, -top_k)[-top_k]
            docs, scores = docs[contenders], scores[contenders]
        best = np.argsort(-scores, kind="stable")[:top_k]
        return docs[best].tolist(), scores[best].tolist(), total

    def top_terms(
        self, field: str, terms: list[str], joint: Joint, top_k: int, count: bool
    ) -> tuple[list[int], list[float], int]:
        """`top` for any of the terms, all of them, or their phrase."""
        if joint == "PHRASE":
            return self.top(PhraseQuery(field, terms), top_k, None, count)
        occur = Occur.SHOULD if joint == "OR" else Occur.MUST
        return self.top(combine(occur, [TermQuery(field, term) for term in terms]), top_k, None, count)

    def _evaluate(self, query: Query) -> Matches:
        if isinstance(query, TermQuery):
            docs, freqs = self._snapshot.postings(query.field, query.term)
            return docs, self._score(query.field, self._idf(len(docs)), docs, freqs)
        if isinstance(query, PhraseQuery):
            return self._phrase(query)
        if isinstance(query, BooleanQuery):
            return self._boolean(query)
        if isinstance(query, MatchAllQuery):
            return np.flatnonzero(self._snapshot.live()), np.zeros(self._snapshot.doc_count)
        return _NOTHING

    def _idf(self, doc_freq: int) -> float:
        return math.log(1 + (max(self._snapshot.doc_count - doc_freq, 0) + 0.5) / (doc_freq + 0.5))

    def _score(self, field: str, idf: float, docs: Array, freqs: Array) -> NDArray[np.float64]:
        weight = idf * (K1 + 1) * self._snapshot.boosts[field]
        factors = saturation(freqs, self._snapshot.lengths(field, docs), self._snapshot.average_length(field))
        return (weight * factors + _ROUNDER) - (_ROUNDER - _STEP)

    def _boolean(self, query: BooleanQuery) -> Matches:
        size = self._snapshot.max_doc
        totals, required, wanted, barred = np.zeros(size), np.zeros(size, np.int32), *np.zeros((2, size), bool)
        for clause in query.clauses:
            docs, scores = self._evaluate(clause.query)
            if clause.occur is Occur.MUST_NOT:
                barred[docs] = True
                continue
            totals[docs] += scores
            wanted[docs] = True
            if clause.occur is Occur.MUST:
                required[docs] += 1
        musts = sum(clause.occur is Occur.MUST for clause in query.clauses)
        docs = np.flatnonzero(wanted & ~barred & (required == musts))
        return docs, totals[docs]

    def _phrase(self, query: PhraseQuery) -> Matches:
        found = [_NOTHING[0]]
        for base, part in zip(self._snapshot.bases, self._snapshot.parts, strict=True):
            docs = _phrase_starts(part.segment.postings[query.field], query) >> 32
            found.append(docs[part.mask()[docs]] + base)
        docs, freqs = np.unique(np.concatenate(found), return_counts=True)
        idf = 0.0
        for term in query.terms:  # Not sum(), which rounds differently from the compiled loop in newer Pythons.
            idf += self._idf(self.doc_freq(query.field, term))
        return docs, self._score(query.field, idf, docs, freqs)


def _phrase_starts(postings: Postings, query: PhraseQuery) -> NDArray[np.int64]:
    """document << 32 | position, for each occurrence."""
    starts = _NOTHING[0]
    for term, position in zip(query.terms, query.positions, strict=True):
        if (ordinal := postings.find(term)) is None:
            return _NOTHING[0]
        where, docs = postings.documents(ordinal)
        positions = postings.positions(where).astype(np.int64) - (position - query.positions[0])
        keys = (np.repeat(docs.astype(np.int64), postings.frequencies(where)) << 32 | positions)[positions >= 0]
        starts = np.unique(keys) if position == query.positions[0] else np.intersect1d(starts, keys)
    return starts


def pieces(data: bytes, separator: bytes, first: int, count: int) -> list[bytes]:
    """Some of the pieces between the occurrences of one byte; fewer if the data ends."""
    return data.split(separator, first + count)[first : first + count]
