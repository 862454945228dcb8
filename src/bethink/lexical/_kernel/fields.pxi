# A snapshot's arrays as pointers, and the safe ways to read them.

cdef struct Field:
    const uint8_t* term_bytes
    const uint32_t* term_offsets
    const uint64_t* term_keys
    const uint32_t* term_runs
    const uint16_t* run_chunks
    const uint32_t* run_starts
    const uint16_t* docs
    const void* codes
    const uint32_t* code_freqs
    const uint32_t* code_lengths
    const uint32_t* block_codes
    const uint8_t* block_widths
    const uint32_t* block_starts
    const void* positions[3]  # One, two and four bytes wide.
    size_t position_counts[3]
    size_t byte_count, term_count, key_count, run_count, posting_count
    uint32_t last_code
    bint wide_codes
    const double* saturations
    const double* ceilings
    uint32_t* live_doc_freqs
    double average_length, boost

cdef struct Part:
    int64_t base, max_doc
    const uint8_t* live  # NULL when nothing is deleted.
    Field* fields

cdef struct Runs:
    uint32_t next, end


cdef class Segments:
    cdef Part* parts
    cdef Field* fields
    cdef Py_ssize_t count
    cdef int64_t max_doc, doc_count
    cdef dict field_numbers
    cdef list sources, arrays

    def __cinit__(self, snapshot):
        self.count, self.max_doc, self.doc_count = len(snapshot.parts), snapshot.max_doc, snapshot.doc_count
        self.field_numbers = {name: number for number, name in enumerate(snapshot.boosts)}
        self.sources, self.arrays = [part.segment.source for part in snapshot.parts], []
        cdef Py_ssize_t i, number, width = len(self.field_numbers)
        self.parts = <Part*>allocate(self.count, sizeof(Part))
        self.fields = <Field*>allocate(self.count * width, sizeof(Field))
        for i, part in enumerate(snapshot.parts):
            self.parts[i] = Part(snapshot.bases[i], part.segment.max_doc, NULL, self.fields + i * width)
            if part.live is not None:
                self.parts[i].live = <uint8_t*>self.address(part.live)
            for name, number in self.field_numbers.items():
                self.bind(self.parts[i].fields + number, snapshot, part, name)

    def __dealloc__(self):
        free(self.parts)
        free(self.fields)

    cdef void* address(self, array) except? NULL:
        cdef const uint8_t[::1] view = array.view(np.uint8)
        self.arrays.append(array)
        return <void*>&view[0]

    cdef int bind(self, Field* field, snapshot, part, name) except -1:
        arrays = part.segment.postings[name].arrays
        field.term_bytes = <uint8_t*>self.address(arrays["term_bytes"])
        field.term_offsets = <uint32_t*>self.address(arrays["term_offsets"])
        field.term_keys = <uint64_t*>self.address(arrays["term_keys"])
        field.term_runs = <uint32_t*>self.address(arrays["term_runs"])
        field.run_chunks = <uint16_t*>self.address(arrays["run_chunks"])
        field.run_starts = <uint32_t*>self.address(arrays["run_starts"])
        field.docs = <uint16_t*>self.address(arrays["docs"])
        field.codes = self.address(arrays["codes"])
        field.code_freqs = <uint32_t*>self.address(arrays["code_freqs"])
        field.code_lengths = <uint32_t*>self.address(arrays["code_lengths"])
        field.block_codes = <uint32_t*>self.address(arrays["block_codes"])
        field.block_widths = <uint8_t*>self.address(arrays["block_widths"])
        field.block_starts = <uint32_t*>self.address(arrays["block_starts"])
        for i, key in enumerate(("positions1", "positions2", "positions4")):
            field.positions[i], field.position_counts[i] = self.address(arrays[key]), len(arrays[key])
        field.byte_count, field.term_count = len(arrays["term_bytes"]), len(arrays["term_offsets"]) - 1
        field.key_count, field.run_count = len(arrays["term_keys"]), len(arrays["run_chunks"])
        field.posting_count, field.last_code = len(arrays["docs"]), max(len(arrays["code_freqs"]) - 1, 0)
        field.wide_codes = arrays["codes"].itemsize == 4
        field.average_length, field.boost = snapshot.average_length(name) or 1.0, snapshot.boosts[name]
        saturations = _postings.saturation(arrays["code_freqs"], arrays["code_lengths"], field.average_length)
        field.saturations = <double*>self.address(saturations)
        field.ceilings = <double*>self.address(np.maximum.accumulate(saturations))
        if part.live is not None:
            field.live_doc_freqs = <uint32_t*>self.address(part.live_doc_freqs[name])
        return 0


cdef inline uint32_t code_at(const Field* field, size_t posting) noexcept nogil:
    cdef uint32_t code = (<uint32_t*>field.codes)[posting] if field.wide_codes else (<uint16_t*>field.codes)[posting]
    return min(code, field.last_code)


cdef inline double rounded(double score) noexcept nogil:
    """A positive multiple of 2**-40, so that sums are exact in any order. See the twin."""
    return (score + 4096.0) - (4096.0 - 9.094947017729282379150390625e-13)


cdef inline int compare_term(const Field* field, size_t ordinal, const uint8_t* term, size_t size) noexcept nogil:
    cdef size_t end = min(field.term_offsets[ordinal + 1], field.byte_count)
    cdef size_t start = min(field.term_offsets[ordinal], end)
    cdef int order = memcmp(field.term_bytes + start, term, min(end - start, size))
    return order if order else (end - start > size) - (end - start < size)


cdef inline size_t keys_below(const Field* field, uint64_t key) noexcept nogil:
    cdef size_t low = 0, half, span = field.key_count
    while span > 1:
        half = span // 2
        low = low + half if field.term_keys[low + half - 1] < key else low
        span -= half
    return low + (span == 1 and field.term_keys[low] < key)


cdef int64_t find_term(const Field* field, const uint8_t* term, size_t size) noexcept nogil:
    """The ordinal, or -1. The small table of keys narrows the search before the terms themselves are touched."""
    cdef uint64_t key = 0
    cdef size_t i, middle
    cdef int order
    for i in range(8):
        key = key << 8 | (term[i] if i < size else 0)
    cdef size_t below = keys_below(field, key), through = below
    if through < field.key_count and field.term_keys[through] == key:
        through = keys_below(field, key + 1)
    cdef size_t low = (below - 1) * KEY_INTERVAL if below else 0, high = min(through * KEY_INTERVAL, field.term_count)
    if low < high:  # Met in turn, each of these would be a wait for memory.
        prefetch(field.term_runs + low)
        prefetch(field.term_runs + high)
        prefetch(field.term_offsets + high)
        for i in range(4):
            prefetch(field.term_bytes + min(field.term_offsets[low] + 64 * i, field.byte_count))
    while low < high:
        middle = (low + high) // 2
        order = compare_term(field, middle, term, size)
        if order == 0:
            return middle
        if order < 0:
            low = middle + 1
        else:
            high = middle
    return -1


cdef inline Runs term_runs(const Field* field, size_t ordinal) noexcept nogil:
    cdef uint32_t end = min(field.term_runs[ordinal + 1], field.run_count)
    return Runs(min(field.term_runs[ordinal], end), end)


cdef inline void run_bounds(const Field* field, size_t run, uint32_t* low, uint32_t* high) noexcept nogil:
    high[0] = min(field.run_starts[run + 1], field.posting_count)
    low[0] = min(field.run_starts[run], high[0])
    high[0] = low[0] + min(high[0] - low[0], <uint32_t>CHUNK)


cdef uint32_t live_doc_freq(const Part* part, const Field* field, size_t ordinal) noexcept nogil:
    if part.live != NULL and field.live_doc_freqs[ordinal]:
        return field.live_doc_freqs[ordinal] - 1
    cdef Runs runs = term_runs(field, ordinal)
    cdef uint32_t run, low, high, i, count = 0
    cdef int64_t base
    for run in range(runs.next, runs.end):
        run_bounds(field, run, &low, &high)
        if part.live == NULL:
            count += high - low
            continue
        base = <int64_t>field.run_chunks[run] * CHUNK
        for i in range(low, high):
            count += part.live[min(base + field.docs[i], part.max_doc - 1)]
    if part.live != NULL:
        field.live_doc_freqs[ordinal] = count + 1
    return count


cdef inline uint32_t bisect(const uint16_t* docs, uint32_t low, uint32_t high, uint32_t doc) noexcept nogil:
    """The first place in low..high whose document is not below `doc`. It has no branch to mispredict."""
    cdef uint32_t half, span = high - low
    while span > 1:
        half = span // 2
        low = low + half if docs[low + half - 1] < doc else low
        span -= half
    return low + (span == 1 and docs[low] < doc)


cdef inline uint32_t seek(const uint16_t* docs, uint32_t low, uint32_t high, uint32_t doc) noexcept nogil:
    """`bisect` for a document that is probably near."""
    cdef uint32_t step = 8
    while high - low > step and docs[low + step - 1] < doc:
        low += step
        step *= 2
    return bisect(docs, low, low + min(step, high - low), doc)


cdef struct Positions:
    const uint8_t* data
    uint32_t count, width


cdef inline uint32_t position_at(const Positions* positions, size_t i) noexcept nogil:
    if positions.width == 1:
        return positions.data[i]
    return (<uint16_t*>positions.data)[i] if positions.width == 2 else (<uint32_t*>positions.data)[i]


cdef inline bint find_positions(const Field* field, uint32_t posting, Positions* found) noexcept nogil:
    """False if they lie outside the file."""
    cdef size_t i, block = posting // BLOCK, start = field.block_starts[block]
    for i in range(block * BLOCK, posting):
        start += field.code_freqs[code_at(field, i)]
    found.width, found.count = field.block_widths[block], field.code_freqs[code_at(field, posting)]
    if found.width != 1 and found.width != 2 and found.width != 4:
        return False
    if start + found.count > field.position_counts[found.width // 2]:
        return False
    found.data = <uint8_t*>field.positions[found.width // 2] + start * found.width
    prefetch(found.data)
    return True
