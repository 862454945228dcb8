# Any query, a set at a time: each node gives its matches in the cursor's chunk, among those that are still wanted.

cdef extern from *:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    static inline int lowest_bit(unsigned long long x) { unsigned long i; _BitScanForward64(&i, x); return i; }
    #else
    #define lowest_bit __builtin_ctzll
    #endif
    """
    int lowest_bit(uint64_t) nogil


cdef void evaluate(Cursor* cursor, Node* node, const Matches* wanted, Matches* found, Level* level) noexcept nogil:
    """Fill `found`, by document. `wanted` is another list, or NULL for all; `level` and those after it are free."""
    cdef uint32_t i
    found.count = 0
    if wanted != NULL and wanted.count == 0:
        return
    if node.kind == TERM:
        match_term(node, wanted, found)
    elif node.kind == PHRASE:
        match_phrase(cursor, node, wanted, found, level)
    elif node.kind == BOOLEAN and node.child != NULL:
        match_boolean(cursor, node, wanted, found, level)
    elif node.kind == EVERYTHING:
        for i in range(cursor.size if wanted == NULL else wanted.count):
            append(found, i if wanted == NULL else wanted.docs[i], 0)


cdef void match_term(const Node* term, const Matches* wanted, Matches* found) noexcept nogil:
    cdef const uint16_t* docs = term.field.docs
    cdef uint32_t i = 0, at = term.low, high = term.high
    found.count = 0
    if wanted == NULL:
        for at in range(term.low, high):
            append(found, docs[at], posting_score(term, at))
    elif wanted.count <= high - at:  # Walk the shorter list and search the longer.
        for i in range(wanted.count):
            at = seek(docs, at, high, wanted.docs[i])
            if at < high and docs[at] == wanted.docs[i]:
                append(found, docs[at], posting_score(term, at))
    else:
        for at in range(term.low, high):
            i = seek(wanted.docs, i, wanted.count, docs[at])
            if i < wanted.count and wanted.docs[i] == docs[at]:
                append(found, docs[at], posting_score(term, at))


cdef enum Merge:
    KEEP_BOTH, KEEP_ALL, KEEP_REST


cdef void merge(Matches* matches, const Matches* subset, Merge how) noexcept nogil:
    """Add a subset's scores, and keep the matches in it, all of them, or those outside it."""
    cdef uint32_t i, j = 0, count = matches.count
    cdef bint shared
    matches.count = 0
    for i in range(count):
        shared = j < subset.count and subset.docs[j] == matches.docs[i]
        if how == KEEP_ALL or shared == (how == KEEP_BOTH):
            append(matches, matches.docs[i], matches.scores[i] + (subset.scores[j] if shared else 0))
        j += shared


cdef void match_boolean(Cursor* cursor, Node* node, const Matches* wanted, Matches* found, Level* level) noexcept nogil:
    cdef Node* child = node.child
    cdef bint required = child.role == MUST
    if required:
        evaluate(cursor, child, wanted, found, level + 1)
        child = child.sibling
    else:
        match_any(cursor, child, wanted, found, level)
    while child != NULL and child.role != SHOULD and found.count:
        evaluate(cursor, child, found, &level.own, level + 1)
        merge(found, &level.own, KEEP_BOTH if child.role == MUST else KEEP_REST)
        child = child.sibling
    if required and child != NULL and found.count:
        match_any(cursor, child, found, &level.other, level)
        merge(found, &level.other, KEEP_ALL)


cdef void match_any(Cursor* cursor, Node* child, const Matches* wanted, Matches* found, Level* level) noexcept nogil:
    """The union of the optional clauses from `child` on."""
    cdef uint32_t i, doc
    cdef uint64_t bits
    while child != NULL:
        if child.role == SHOULD:
            evaluate(cursor, child, wanted, &level.own, level + 1)
            for i in range(level.own.count):
                doc = level.own.docs[i]
                level.sums[doc] += level.own.scores[i]
                level.seen[doc // 64] |= <uint64_t>1 << doc % 64
        child = child.sibling
    found.count = 0
    for i in range(CHUNK // 64):
        bits, level.seen[i] = level.seen[i], 0
        while bits:
            doc = i * 64 + lowest_bit(bits)
            append(found, doc, level.sums[doc])
            level.sums[doc] = 0
            bits &= bits - 1


cdef void match_phrase(Cursor* cursor, Node* node, const Matches* wanted, Matches* found, Level* level) noexcept nogil:
    cdef Node* rarest = node.child
    cdef const Field* field = rarest.field
    cdef Node* term = rarest
    cdef uint32_t i, doc, freq
    cdef double length
    while term != NULL:
        term.at, term = term.low, term.sibling
    if wanted != NULL:
        match_term(rarest, wanted, &level.own)
    for i in range(rarest.high - rarest.low if wanted == NULL else level.own.count):
        doc = field.docs[rarest.low + i] if wanted == NULL else level.own.docs[i]
        term = rarest.sibling
        while term != NULL and advance(term, doc):
            term = term.sibling
        if term != NULL or not advance(rarest, doc):
            continue
        freq = phrase_frequency(cursor, rarest)
        if freq:
            length = field.code_lengths[code_at(field, rarest.at)] / field.average_length
            append(found, doc, rounded(node.weight * (freq / (freq + K1 * (1 - B + B * length)))))


cdef inline bint advance(Node* term, uint32_t doc) noexcept nogil:
    term.at = seek(term.field.docs, term.at, term.high, doc)
    return term.at < term.high and term.field.docs[term.at] == doc


cdef uint32_t phrase_frequency(Cursor* cursor, Node* first) noexcept nogil:
    """How often the terms, which stand on the same document, occur at their offsets."""
    cdef Node* term = first
    cdef uint32_t i, freq = 0
    cdef int64_t start, previous = 0
    while term != NULL:
        if not find_positions(term.field, term.at, &term.positions):
            cursor.damaged_part = cursor.part + 1
            return 0
        term.position_at, term = 0, term.sibling
    for i in range(first.positions.count):
        start = position_at(&first.positions, i) - first.offset
        if i and start == previous:  # The parts of a word share its position, and may be equal.
            continue
        previous, term = start, first.sibling
        while term != NULL and stands_at(term, start + term.offset):
            term = term.sibling
        freq += term == NULL
    return freq


cdef inline bint stands_at(Node* term, int64_t position) noexcept nogil:
    while term.position_at < term.positions.count and position_at(&term.positions, term.position_at) < position:
        term.position_at += 1
    return term.position_at < term.positions.count and position_at(&term.positions, term.position_at) == position
