"""Exact search over mapped segments. twin_searching.py is the reference, and documents the interface.

The arrays come from files that may be hostile, or change while mapped. Their lengths were checked against each other;
their contents are never trusted, so every index that is read from one is clamped or tested before it is used.
"""

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, qsort
from libc.string cimport memchr, memcmp, memcpy, memset

import numpy as np

from bethink.lexical import _postings
from bethink.lexical._errors import CorruptIndexError
from bethink.lexical._query import BooleanQuery, MatchAllQuery, Occur, PhraseQuery, TermQuery

cdef enum:
    BLOCK = 32
    KEY_INTERVAL = 16
    CHUNK = 65536

assert (BLOCK, KEY_INTERVAL, CHUNK) == (_postings.BLOCK, _postings.KEY_INTERVAL, 1 << _postings.CHUNK_BITS)
cdef double K1 = _postings.K1
cdef double B = _postings.B


cdef extern from *:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    static inline int lowest_bit(unsigned long long x) { unsigned long i; _BitScanForward64(&i, x); return i; }
    #define prefetch(address) ((void)0)
    #else
    #define lowest_bit __builtin_ctzll
    #define prefetch __builtin_prefetch
    #endif
    """
    int lowest_bit(uint64_t) nogil
    void prefetch(const void*) nogil


cdef void* allocate(size_t count, size_t size) except NULL:
    cdef void* memory = calloc(count + 1, size)
    if memory == NULL:
        raise MemoryError()
    return memory


include "fields.pxi"
include "plan.pxi"
include "intersecting.pxi"
include "collector.pxi"
include "disjunction.pxi"
include "boolean.pxi"
include "phrases.pxi"
include "spellings.pxi"


cdef class Searcher:
    cdef Segments segments

    def __init__(self, snapshot):
        self.segments = Segments(snapshot)

    def doc_freq(self, field, term):
        cdef Plan plan = plan_terms(self.segments, field, [term])
        return plan.nodes[1].cost

    def frequencies(self, field, terms, const int64_t[::1] docs):
        cdef Plan plan = plan_terms(self.segments, field, list(terms))
        result = np.zeros((plan.size - 1, len(docs)), np.int32)
        cdef int32_t[:, ::1] freqs = result
        cdef Py_ssize_t i, row, done = 0, first
        cdef uint32_t at, doc
        cdef Node* node
        with nogil:
            while next_chunk(&plan.cursor):
                first = done
                while done < docs.shape[0] and docs[done] < plan.cursor.base + plan.cursor.size:
                    done += 1
                for row in range(freqs.shape[0]):
                    node = plan.nodes + row + 1
                    at = node.low
                    for i in range(first, done):
                        at = seek(node.field.docs, at, node.high, docs[i] - plan.cursor.base)
                        if at == node.high:
                            break
                        doc = node.field.docs[at]
                        if doc == docs[i] - plan.cursor.base and is_live(&plan.cursor, doc):
                            freqs[row, i] = node.field.code_freqs[code_at(node.field, at)]
        plan.raise_damage()
        return result

    def evaluate(self, query, const int64_t[::1] docs):
        cdef Plan plan = plan_query(self.segments, query)
        cdef Py_ssize_t room = self.segments.max_doc if docs is None else len(docs)
        matches, scores = np.empty(room, np.int64), np.empty(room)
        cdef int64_t[::1] match = matches
        cdef double[::1] score = scores
        cdef Scratch scratch = borrow_scratch(plan.depth + 1)
        cdef Matches* wanted = NULL if docs is None else &scratch.levels[plan.depth].own
        cdef Matches* found = &scratch.levels[plan.depth].other
        cdef Py_ssize_t i, done = 0, count = 0
        with nogil:
            while next_chunk(&plan.cursor):
                if wanted != NULL:
                    wanted.count = 0
                    while done < room and docs[done] < plan.cursor.base + plan.cursor.size and wanted.count < CHUNK:
                        append(wanted, docs[done] - plan.cursor.base, 0)
                        done += 1
                evaluate(&plan.cursor, plan.nodes, wanted, found, scratch.levels)
                for i in range(found.count):
                    if is_live(&plan.cursor, found.docs[i]) and count < room:
                        match[count], score[count] = plan.cursor.base + found.docs[i], found.scores[i]
                        count += 1
        spare_scratch.append(scratch)
        plan.raise_damage()
        return matches[:count], scores[:count]

    def top(self, query, Py_ssize_t top_k, const uint8_t[::1] allowed, bint count):
        cdef const uint8_t* mask = NULL
        if allowed is not None:
            if len(allowed) != self.segments.max_doc:
                raise ValueError("the mask does not fit the snapshot")
            mask = &allowed[0]
        return search(plan_query(self.segments, query), top_k, mask, count)

    def top_terms(self, field, list terms, str joint, Py_ssize_t top_k, bint count):
        return search(plan_terms(self.segments, field, terms, joint), top_k, NULL, count)


cdef tuple search(Plan plan, Py_ssize_t top_k, const uint8_t* allowed, bint count):
    cdef Scratch scratch = borrow_scratch(1 if plan.only_terms else plan.depth + 1)
    cdef Collector best = Collector(<Scored*>allocate(top_k, sizeof(Scored)), 0, top_k, allowed, count, 0)
    cdef Matches* found = &scratch.levels[0 if plan.only_terms else plan.depth].other
    cdef Py_ssize_t i
    plan.nodes.best = NULL if count else &best
    try:
        with nogil:
            while next_chunk(&plan.cursor):
                if plan.only_terms:
                    collect_any(&plan.cursor, plan.clauses, scratch.levels, &best)
                    continue
                plan.nodes.floor = 0 if count else threshold(&best)
                evaluate(&plan.cursor, plan.nodes, NULL, found, scratch.levels)
                for i in range(found.count):
                    if is_eligible(&best, &plan.cursor, found.docs[i]):
                        best.total += 1
                        offer(&best, plan.cursor.base + found.docs[i], found.scores[i])
            sort_best(&best)
        spare_scratch.append(scratch)
        plan.raise_damage()
        return [hit.doc for hit in best.heap[:best.size]], [hit.score for hit in best.heap[:best.size]], best.total
    finally:
        free(best.heap)


def pieces(bytes data, bytes separator, Py_ssize_t first, Py_ssize_t count):
    cdef const char* start = data
    cdef const char* end = start + len(data)
    cdef const char* stop
    cdef list found = []
    cdef Py_ssize_t i
    for i in range(first + count):
        stop = <const char*>memchr(start, (<const char*>separator)[0], end - start)
        if i >= first:
            found.append(start[:(stop if stop else end) - start])
        if stop == NULL:
            break
        start = stop + 1
    return found
