# The best documents for an OR of terms: MaxScore (Turtle and Flood, 1995), a term at a time over windows of documents.
#
# Weak terms, which together cannot lift a document to the threshold, are not read through. The others are summed into
# a window that fits the cache, and only documents that could still win are looked up in the weak ones.

cdef enum:
    WINDOW = 16384

# A look-up costs as much as summing dozens of postings, so terms count as weak only while few documents will need one.
cdef double WEAK_SHARE = 0.4


cdef double chunk_ceiling(const Node* term) noexcept nogil:
    cdef uint32_t block, code = 0
    for block in range(term.low // BLOCK, (term.high - 1) // BLOCK + 1):
        code = max(code, term.field.block_codes[block])
    return rounded(term.weight * term.field.ceilings[min(code, term.field.last_code)])


cdef int by_ceiling(const void* a, const void* b) noexcept nogil:
    cdef double left = (<Node**>a)[0].ceiling, right = (<Node**>b)[0].ceiling
    return (left > right) - (left < right)


cdef void collect_any(Cursor* cursor, Node** terms, Level* level, Collector* best) noexcept nogil:
    cdef Py_ssize_t i, count = 0, weak = 0
    cdef double floor, all_ceilings = 0, weak_ceilings = 0
    cdef uint32_t start = 0
    for i in range(cursor.node_count):
        if cursor.nodes[i].kind == TERM and cursor.nodes[i].low < cursor.nodes[i].high:
            terms[count] = cursor.nodes + i
            terms[count].ceiling = chunk_ceiling(terms[count])
            all_ceilings += terms[count].ceiling
            count += 1
    qsort(terms, count, sizeof(Node*), by_ceiling)
    if best.counting and count:
        best.total += count_union(cursor, terms, count, level.marks, best)
    while count and start < cursor.size and all_ceilings > threshold(best):
        while weak < count - 1 and weak_ceilings + terms[weak].ceiling <= WEAK_SHARE * threshold(best):
            weak_ceilings += terms[weak].ceiling
            weak += 1
        start += WINDOW
        level.own.count = 0
        floor = threshold(best) - weak_ceilings
        for i in range(count - 1, weak, -1):
            sum_window(terms[i], start, level.sums, floor, &level.own, False)
        sum_window(terms[weak], start, level.sums, floor, &level.own, True)
        finish_candidates(cursor, &level.own, level.sums, terms, weak, weak_ceilings, best)
        terms[weak].low = terms[weak].at
        for i in range(weak + 1, count):
            clear_window(terms[i], level.sums)


cdef uint32_t count_union(Cursor* cursor, Node** terms, Py_ssize_t count, uint8_t* marks,
                          const Collector* best) noexcept nogil:
    cdef uint32_t i, doc, total = 0, size = cursor.size
    cdef const uint16_t* docs
    cdef const uint8_t* live = cursor.live
    cdef const uint8_t* allowed = best.allowed + cursor.base if best.allowed != NULL else best.allowed
    cdef Node* term
    memset(marks, 0, size)
    for term in terms[:count]:
        docs = term.field.docs
        for i in range(term.low, term.high):
            doc = min(<uint32_t>docs[i], size - 1)
            total += (marks[doc] == 0) & (live == NULL or live[doc] != 0) & (allowed == NULL or allowed[doc] != 0)
            marks[doc] = 1
    return total


cdef inline void sum_window(Node* term, uint32_t end, double* sums, double floor, Matches* candidates,
                            bint is_last) noexcept nogil:
    """Add the term's postings below document `end` to the sums, and note each document as it passes the floor.

    The last term is the weakest and so the longest. It stores only sums that pass, and leaves no others to clear.
    """
    cdef const uint16_t* docs = term.field.docs
    cdef const void* codes = term.field.codes
    cdef const double* saturations = term.field.saturations
    cdef size_t i, doc, count = candidates.count
    cdef uint32_t code, last_code = term.field.last_code, mask = WINDOW - 1
    cdef bint wide = term.field.wide_codes
    cdef double before, after, weight = term.weight
    term.at = term.high if end >= CHUNK else bisect(docs, term.low, term.high, end)
    for i in range(term.low, term.at):
        doc = docs[i]
        code = (<uint32_t*>codes)[i] if wide else (<uint16_t*>codes)[i]
        before = sums[doc & mask]
        after = before + rounded(weight * saturations[min(code, last_code)])
        if not is_last or after > floor:
            sums[doc & mask] = after
        if after > floor:  # Sums only grow, so each is noted once at most and the list cannot overflow.
            candidates.docs[count] = doc
            count += before <= floor
    candidates.count = count


cdef inline void clear_window(Node* term, double* sums) noexcept nogil:
    cdef const uint16_t* docs = term.field.docs
    cdef size_t i, mask = WINDOW - 1
    for i in range(term.low, term.at):
        sums[docs[i] & mask] = 0
    term.low = term.at


cdef inline void finish_candidates(Cursor* cursor, const Matches* candidates, double* sums, Node** terms,
                                   Py_ssize_t weak, double weak_ceilings, Collector* best) noexcept nogil:
    cdef uint32_t i, doc, at
    cdef Py_ssize_t j
    cdef double score, reach
    cdef Node* term
    for i in range(candidates.count):
        doc = candidates.docs[i]
        score, reach = sums[doc & (WINDOW - 1)], weak_ceilings
        sums[doc & (WINDOW - 1)] = 0
        if not is_eligible(best, cursor, doc):
            continue
        for j in range(weak - 1, -1, -1):
            if score + reach < threshold(best):
                break
            term = terms[j]
            at = bisect(term.field.docs, term.low, term.high, doc)
            if at < term.high and term.field.docs[at] == doc:
                score += posting_score(term, at)
            reach -= term.ceiling
        else:
            offer(best, cursor.base + doc, score)
