# Phrases: the documents that hold all terms, then the terms' positions in those that could still win.


cdef void match_phrase(Cursor* cursor, Node* node, const Matches* wanted, Matches* found, Level* level) noexcept nogil:
    cdef Node* first = node.child
    cdef const Node* last = find_candidates(first, wanted, level)
    cdef const Field* field = first.field
    cdef uint32_t batch[PHRASE_BATCH]
    cdef uint32_t slot, size, doc, freq, i = 0
    cdef double ceiling, length, score
    while i < level.own.count:
        size = 0
        while i < level.own.count and size < PHRASE_BATCH:
            # The phrase occurs no more often than any of its terms.
            ceiling = min(field.saturations[code_at(field, first.low + level.first_postings[i])],
                          field.saturations[code_at(field, last.low + level.postings[i])])
            batch[size] = i
            size += rounded(node.weight * ceiling) > node.floor
            i += 1
        if not load_positions(first, last, batch, size, level):
            cursor.damaged_part = cursor.part + 1
            return
        for slot in range(size):
            freq, doc = phrase_frequency(first, slot), level.own.docs[batch[slot]]
            if freq == 0:
                continue
            length = field.code_lengths[code_at(field, last.low + level.postings[batch[slot]])] / field.average_length
            score = rounded(node.weight * (freq / (freq + K1 * (1 - B + B * length))))
            if node.best == NULL:
                append(found, doc, score)
            elif is_eligible(node.best, cursor, doc):
                offer(node.best, cursor.base + doc, score)
                node.floor = threshold(node.best)


cdef const Node* find_candidates(const Node* first, const Matches* wanted, Level* level) noexcept nogil:
    """Put the documents that hold all terms in `level.own`, and give the term whose postings `level.postings` lists."""
    cdef const uint16_t* docs = first.field.docs + first.low
    cdef const Node* last = first
    cdef Node* term = first.sibling
    cdef uint32_t i, count = first.high - first.low
    if wanted != NULL:
        count = intersect(first, wanted.docs, wanted.count, level)
        for i in range(count):
            level.own.docs[i] = docs[level.postings[i]]
    else:
        memcpy(level.own.docs, docs, count * sizeof(uint16_t))
        for i in range(count):
            level.postings[i] = i
    memcpy(level.first_postings, level.postings, count * sizeof(uint32_t))
    while term != NULL:
        if term.low != last.low or term.high != last.high:  # Skips repeats.
            last, count = term, intersect(term, level.own.docs, count, level)
            for i in range(count):
                level.own.docs[i] = level.own.docs[level.places[i]]
                level.first_postings[i] = level.first_postings[level.places[i]]
        term.at, term = term.low, term.sibling
    level.own.count = count
    return last


cdef inline bint load_positions(Node* first, const Node* last, const uint32_t* batch, uint32_t size,
                                const Level* level) noexcept nogil:
    """Find each term's positions in a batch of candidates. False if the segment is damaged."""
    cdef Node* term = first
    cdef uint32_t slot
    while term != NULL:
        for slot in range(size):
            if term == first:
                term.at = term.low + level.first_postings[batch[slot]]
            elif term == last:
                term.at = term.low + level.postings[batch[slot]]
            else:
                term.at = seek(term.field.docs, term.at, term.high, level.own.docs[batch[slot]])
            if term.at == term.high or not find_positions(term.field, term.at, term.positions + slot):
                return False
        term = term.sibling
    return True


cdef inline uint32_t phrase_frequency(Node* first, uint32_t slot) noexcept nogil:
    """How often the terms occur at their offsets in a document of the batch."""
    cdef Node* term
    cdef uint32_t i, freq = 0
    cdef int64_t start, previous = 0
    for i in range(first.positions[slot].count):
        start = position_at(first.positions + slot, i) - first.offset
        if i and start == previous:  # The parts of a word share its position, and may be equal.
            continue
        previous, term = start, first.sibling
        while term != NULL and skip_to(term.positions + slot, start + term.offset):
            term = term.sibling
        freq += term == NULL
    return freq


cdef inline bint skip_to(Positions* positions, int64_t position) noexcept nogil:
    """Drop the positions before this one, and tell whether it is next."""
    while positions.count and position_at(positions, 0) < position:
        positions.data += positions.width
        positions.count -= 1
    return positions.count and position_at(positions, 0) == position
