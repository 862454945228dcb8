# Sorts terms, and groups tokens by term.

cdef struct Bucket:
    uint32_t posting, position  # Counts at first, then where the next of each goes.
    uint32_t last_doc  # Plus one.

cdef struct Entry:
    uint64_t head  # The first eight bytes, which settle most comparisons.
    const char* data
    uint32_t size, index


cdef int compare_entries(const void* left, const void* right) noexcept nogil:
    cdef const Entry* a = <Entry*>left
    cdef const Entry* b = <Entry*>right
    if a.head != b.head:
        return -1 if a.head < b.head else 1
    cdef int order = memcmp(a.data, b.data, min(a.size, b.size))
    return order if order else (a.size > b.size) - (a.size < b.size)


cdef Entry make_entry(const char* data, uint32_t size, uint32_t index) noexcept:
    cdef uint64_t head = 0
    cdef uint32_t i
    for i in range(8):
        head = head << 8 | (<uint8_t>data[i] if i < size else 0)
    return Entry(head, data, size, index)


def rank(terms):
    cdef list encoded = [term.encode("utf-8", "surrogatepass") for term in terms]
    places, offsets = np.full(len(encoded), -1, np.int32), np.zeros(len(encoded) + 1, np.uint32)
    cdef int32_t[::1] place = places
    cdef uint32_t[::1] offset = offsets
    cdef uint64_t[::1] room = np.empty((len(encoded) + 1) * sizeof(Entry) // 8, np.uint64)
    cdef Entry* entries = <Entry*>&room[0]
    cdef Py_ssize_t i, count = 0, distinct = 0
    cdef size_t total = 0
    cdef bytes item
    for i, item in enumerate(encoded):
        if item:
            entries[count] = make_entry(item, len(item), i)
            count, total = count + 1, total + len(item)
    if total >> 32:
        raise OverflowError("a segment's terms exceed 4 GB")
    cdef bytes data = PyBytes_FromStringAndSize(NULL, total)
    cdef char* out = PyBytes_AS_STRING(data)
    with nogil:
        qsort(entries, count, sizeof(Entry), compare_entries)
        for i in range(count):
            if i == 0 or compare_entries(entries + i - 1, entries + i):
                memcpy(out + offset[distinct], entries[i].data, entries[i].size)
                offset[distinct + 1] = offset[distinct] + entries[i].size
                distinct += 1
            place[entries[i].index] = distinct - 1
    return data[:offset[distinct]], offsets[:distinct + 1], places


def count_words(const uint32_t[:, ::1] tokens, form_terms, size_t doc_count):
    cdef const uint8_t[::1] kept = bytes([bool(term) for term in form_terms])
    lengths = np.zeros(doc_count, np.uint32)
    cdef uint32_t[::1] length = lengths
    cdef Py_ssize_t i
    with nogil:
        for i in range(tokens.shape[0]):
            if tokens[i, 0] < <size_t>kept.shape[0] and tokens[i, 1] < doc_count:
                length[tokens[i, 1]] += kept[tokens[i, 0]] & tokens[i, 2]
    return lengths


def invert(const uint32_t[:, ::1] tokens, const int32_t[::1] form_terms, Py_ssize_t term_count):
    cdef Py_ssize_t i, count = tokens.shape[0]
    if count and (np.asarray(tokens)[:, 0].max() >= len(form_terms) or np.max(form_terms) >= term_count):
        raise ValueError("a token refers to no term")
    starts = np.zeros(term_count + 1, np.uint32)
    cdef uint32_t[:, ::1] table = np.zeros((term_count + 1, 3), np.uint32)
    cdef Bucket* buckets = <Bucket*>&table[0, 0]
    cdef Bucket* bucket
    cdef uint32_t[::1] start = starts
    cdef uint32_t postings = 0, places = 0
    with nogil:
        for i in range(count):
            if form_terms[tokens[i, 0]] >= 0:
                bucket = buckets + form_terms[tokens[i, 0]]
                bucket.posting += bucket.last_doc != tokens[i, 1] + 1
                bucket.position += 1
                bucket.last_doc = tokens[i, 1] + 1
        for i in range(term_count):
            bucket = buckets + i
            bucket.posting, postings = postings, postings + bucket.posting
            bucket.position, places = places, places + bucket.position
            bucket.last_doc = 0
            start[i + 1] = postings
    docs, freqs, positions = np.empty(postings, np.uint32), np.zeros(postings, np.uint32), np.empty(places, np.uint32)
    cdef uint32_t[::1] doc = docs, freq = freqs, position = positions
    with nogil:
        for i in range(count):
            if form_terms[tokens[i, 0]] >= 0:
                bucket = buckets + form_terms[tokens[i, 0]]
                bucket.posting += bucket.last_doc != tokens[i, 1] + 1
                bucket.last_doc = tokens[i, 1] + 1
                doc[bucket.posting - 1] = tokens[i, 1]
                freq[bucket.posting - 1] += 1
                position[bucket.position] = tokens[i, 2] >> 1
                bucket.position += 1
    return starts, docs, freqs, positions
