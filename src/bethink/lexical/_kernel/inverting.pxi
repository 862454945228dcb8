# Sorts terms, and groups tokens by term.

cdef struct Bucket:
    uint32_t posting, position  # Counts at first, then where the next of each goes.
    uint32_t last_doc  # Plus one.


def rank(terms):
    encoded = [text.encode("utf-8", "surrogatepass") for text in terms]
    places = np.full(len(encoded), -1, np.int32)
    offsets = np.zeros(len(encoded) + 1, np.uint32)
    cdef int32_t[::1] place = places
    cdef uint32_t[::1] offset = offsets
    cdef list distinct = []
    cdef bytes term, previous = b""
    cdef Py_ssize_t i
    for i in sorted_order(encoded):
        term = encoded[i]
        if term != previous:
            offset[len(distinct) + 1] = offset[len(distinct)] + len(term)
            distinct.append(term)
            previous = term
        place[i] = len(distinct) - 1
    return b"".join(distinct), offsets[:len(distinct) + 1], places


cdef list sorted_order(list encoded):
    """Sort by the first eight bytes as numbers, then each group of equals in full: far fewer comparisons of objects."""
    heads = np.empty(len(encoded), np.uint64)
    cdef uint64_t[::1] head = heads
    cdef Py_ssize_t i, j, size, first = 0
    cdef const uint8_t* data
    for i in range(len(encoded)):
        data, size = <uint8_t*>PyBytes_AS_STRING(encoded[i]), len(<bytes>encoded[i])
        head[i] = 0
        for j in range(8):
            head[i] = head[i] << 8 | (data[j] if j < size else 0)
    order = np.argsort(heads)
    head = heads[order]
    cdef list result = order.tolist()
    key = encoded.__getitem__
    for i in range(1, len(result) + 1):
        if i == len(result) or head[i] != head[first]:
            if i - first > 1:
                result[first:i] = sorted(result[first:i], key=key)
            first = i
    return result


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
