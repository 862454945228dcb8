# Any query, a set at a time: each node gives its matches in the cursor's chunk, among those that are still wanted.

cdef enum:  # In postings that could be read through in the same time.
    SEEK_COST = 16
    CLEARING_COST = 128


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
    cdef uint32_t i, at, count = term.high - term.low if wanted == NULL else intersect(term, wanted, level)
    for i in range(count):
        at = term.low + i if wanted == NULL else level.postings[i]
        found.docs[i], found.scores[i] = term.field.docs[at], posting_score(term, at)
    found.count = count


cdef uint32_t intersect(const Node* term, const Matches* wanted, Level* level) noexcept nogil:
    """Put the term's postings of wanted documents in `level.postings`, and count them."""
    cdef const uint16_t* docs = term.field.docs
    cdef uint32_t i = 0, count = 0, at = term.low, high = term.high
    if wanted.count * SEEK_COST < high - at:
        for i in range(wanted.count):
            at = seek(docs, at, high, wanted.docs[i])
            level.postings[count] = at
            count += at < high and docs[at] == wanted.docs[i]
    elif (high - at) * SEEK_COST < wanted.count + CLEARING_COST:
        for at in range(term.low, high):
            i = seek(wanted.docs, i, wanted.count, docs[at])
            level.postings[count] = at
            count += i < wanted.count and wanted.docs[i] == docs[at]
    else:
        for i in range(wanted.count):
            level.seen[wanted.docs[i] // 64] |= <uint64_t>1 << wanted.docs[i] % 64
        for at in range(term.low, high):
            level.postings[count] = at
            count += level.seen[docs[at] // 64] >> docs[at] % 64 & 1
        memset(level.seen, 0, sizeof(level.seen))
    return count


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
    cdef Matches* candidates = &level.own
    cdef Node* term = rarest.sibling
    cdef uint32_t i, at, freq, count = rarest.high - rarest.low if wanted == NULL else intersect(rarest, wanted, level)
    cdef double length
    candidates.count = 0
    for i in range(count):
        at = rarest.low + i if wanted == NULL else level.postings[i]
        candidates.docs[candidates.count] = field.docs[at]
        # The phrase occurs no more often than any of its terms.
        candidates.count += rounded(node.weight * field.saturations[code_at(field, at)]) > node.floor
    rarest.at = rarest.low
    while term != NULL:
        if term.sibling == NULL or term.sibling.low != term.low or term.sibling.high != term.high:  # Skips repeats.
            candidates.count = intersect(term, candidates, level)
            for i in range(candidates.count):
                candidates.docs[i] = field.docs[level.postings[i]]
        term.at, term = term.low, term.sibling
    for i in range(candidates.count):
        freq = phrase_frequency(cursor, rarest, candidates.docs[i])
        if freq:
            length = field.code_lengths[code_at(field, rarest.at)] / field.average_length
            append(found, candidates.docs[i], rounded(node.weight * (freq / (freq + K1 * (1 - B + B * length)))))


cdef uint32_t phrase_frequency(Cursor* cursor, Node* first, uint32_t doc) noexcept nogil:
    """How often the terms occur at their offsets in a document that has them all."""
    cdef Node* term
    cdef uint32_t i, freq = 0
    cdef int64_t start, previous = 0
    load_positions(cursor, first, doc)
    for i in range(first.positions.count):
        start = position_at(&first.positions, i) - first.offset
        if i and start == previous:  # The parts of a word share its position, and may be equal.
            continue
        previous, term = start, first.sibling
        while term != NULL and stands_at(cursor, term, doc, start + term.offset):
            term = term.sibling
        freq += term == NULL
    return freq


cdef inline void load_positions(Cursor* cursor, Node* term, uint32_t doc) noexcept nogil:
    term.positions_doc, term.position_at = cursor.base + doc + 1, 0
    term.at = seek(term.field.docs, term.at, term.high, doc)
    if term.at == term.high or not find_positions(term.field, term.at, &term.positions):
        cursor.damaged_part, term.positions.count = cursor.part + 1, 0


cdef inline bint stands_at(Cursor* cursor, Node* term, uint32_t doc, int64_t position) noexcept nogil:
    if term.positions_doc != cursor.base + doc + 1:
        load_positions(cursor, term, doc)
    while term.position_at < term.positions.count and position_at(&term.positions, term.position_at) < position:
        term.position_at += 1
    return term.position_at < term.positions.count and position_at(&term.positions, term.position_at) == position
