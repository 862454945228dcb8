# Any query, a set at a time: each node gives its matches in the cursor's chunk, among those that are still wanted.


cdef void evaluate(Cursor* cursor, Node* node, const Matches* wanted, Matches* found, Level* level) noexcept nogil:
    """Fill `found`, by document. `wanted` is another list, or NULL for all; `level` and those after it are free."""
    cdef uint32_t i
    found.count = 0
    if wanted != NULL and wanted.count == 0:
        return
    if node.kind == TERM:
        match_term(node, wanted, found, level)
    elif node.kind == PHRASE:
        match_phrase(cursor, node, wanted, found, level)
    elif node.kind == BOOLEAN and node.child != NULL:
        match_boolean(cursor, node, wanted, found, level)
    elif node.kind == EVERYTHING:
        for i in range(cursor.size if wanted == NULL else wanted.count):
            append(found, i if wanted == NULL else wanted.docs[i], 0)


cdef void match_term(const Node* term, const Matches* wanted, Matches* found, Level* level) noexcept nogil:
    cdef uint32_t i, at
    found.count = term.high - term.low if wanted == NULL else intersect(term, wanted.docs, wanted.count, level)
    for i in range(found.count):
        at = term.low + (i if wanted == NULL else level.postings[i])
        found.docs[i], found.scores[i] = term.field.docs[at], posting_score(term, at)


cdef void match_two_terms(const Node* first, const Node* second, Matches* found, Level* level) noexcept nogil:
    """Only the documents that hold both are scored."""
    cdef uint32_t i, at
    found.count = intersect(second, first.field.docs + first.low, first.high - first.low, level)
    for i in range(found.count):
        at = first.low + level.places[i]
        found.docs[i] = first.field.docs[at]
        found.scores[i] = posting_score(first, at) + posting_score(second, second.low + level.postings[i])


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


cdef inline bint is_required_term(const Node* clause) noexcept nogil:
    return clause != NULL and clause.role == MUST and clause.kind == TERM


cdef void match_boolean(Cursor* cursor, Node* node, const Matches* wanted, Matches* found, Level* level) noexcept nogil:
    cdef Node* child = node.child
    cdef bint required = child.role == MUST
    if wanted == NULL and is_required_term(child) and is_required_term(child.sibling):
        match_two_terms(child, child.sibling, found, level)
        child = child.sibling.sibling
    elif required:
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
