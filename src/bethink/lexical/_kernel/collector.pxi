# The best documents so far, and the working memory that queries share.

cdef struct Scored:
    double score
    int64_t doc

cdef struct Collector:
    Scored* heap  # The worst is on top.
    Py_ssize_t size, capacity
    const uint8_t* allowed
    bint counting
    int64_t total


cdef inline bint is_worse(Scored a, Scored b) noexcept nogil:
    return a.score < b.score or (a.score == b.score and a.doc > b.doc)


cdef inline bint is_eligible(const Collector* best, Cursor* cursor, uint32_t doc) noexcept nogil:
    return is_live(cursor, doc) and (best.allowed == NULL or best.allowed[cursor.base + doc])


cdef inline double threshold(const Collector* best) noexcept nogil:
    """The score that a later document must exceed."""
    return best.heap[0].score if best.size == best.capacity else 0


cdef inline void sink(Scored* heap, Py_ssize_t size, Scored hit) noexcept nogil:
    cdef Py_ssize_t at = 0, child = 1
    while child < size:
        child += child + 1 < size and is_worse(heap[child + 1], heap[child])
        if not is_worse(heap[child], hit):
            break
        heap[at], at, child = heap[child], child, 2 * child + 1
    heap[at] = hit


cdef inline void offer(Collector* best, int64_t doc, double score) noexcept nogil:
    cdef Scored hit = Scored(score, doc)
    cdef Py_ssize_t at = best.size
    if at < best.capacity:
        best.size += 1
        while at and is_worse(hit, best.heap[(at - 1) // 2]):
            best.heap[at] = best.heap[(at - 1) // 2]
            at = (at - 1) // 2
        best.heap[at] = hit
    elif at and is_worse(best.heap[0], hit):
        sink(best.heap, at, hit)


cdef void sort_best(Collector* best) noexcept nogil:
    cdef Py_ssize_t last
    cdef Scored worst
    for last in range(best.size - 1, 0, -1):
        worst = best.heap[0]
        sink(best.heap, last, best.heap[last])
        best.heap[last] = worst


cdef struct Matches:  # Within one chunk.
    uint32_t count
    uint16_t docs[CHUNK + 1]
    double scores[CHUNK + 1]

cdef struct Level:  # For one depth of the query. `sums` and `seen` are all zero between uses.
    Matches own, other
    double sums[CHUNK]
    uint64_t seen[CHUNK >> 6]
    uint8_t marks[CHUNK]
    uint32_t postings[CHUNK + 1]  # Places in a term's run,
    uint32_t places[CHUNK + 1]  # and of the same documents in a list of matches.
    uint32_t first_postings[CHUNK + 1]  # Places in the run of a phrase's first term.
    Overlap overlaps[CHUNK >> 2]  # More than a chunk's groups of 8 and of 32 together.


cdef inline void append(Matches* matches, uint32_t doc, double score) noexcept nogil:
    matches.docs[matches.count], matches.scores[matches.count] = doc, score
    matches.count += 1


cdef class Scratch:
    cdef Level* levels
    cdef Py_ssize_t depth

    def __dealloc__(self):
        free(self.levels)


cdef list spare_scratch = []  # Fresh memory would cost a query more in page faults than its work.


cdef Scratch borrow_scratch(Py_ssize_t depth):
    cdef Scratch scratch = spare_scratch.pop() if spare_scratch else None
    if scratch is None or scratch.depth < depth:
        scratch = Scratch.__new__(Scratch)
        scratch.levels, scratch.depth = <Level*>allocate(depth - 1, sizeof(Level)), depth
    return scratch
