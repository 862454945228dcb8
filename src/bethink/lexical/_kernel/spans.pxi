# Finds the forms in a text.

cdef enum:
    MARGIN = 4  # No rule looks further beyond a word.

cdef struct Span:
    Py_ssize_t start, end
    uint32_t position
    bint primary

cdef struct Scan:
    void* text  # The str, for calls back into Python.
    void* data
    int kind
    Py_ssize_t length
    uint32_t position
    char* classes  # Of each character, between two margins of spaces.
    size_t class_capacity
    Span* spans
    size_t count, capacity

cdef Py_ssize_t MAX_FORM_LENGTH = _characters.MAX_FORM_LENGTH
cdef Py_ssize_t MAX_SPLIT_LENGTH = _characters.MAX_SPLIT_LENGTH
cdef Py_ssize_t MAX_TAIL_LENGTH = _characters.MAX_TAIL_LENGTH
cdef char CLASSES[0x110000]  # Filled as characters are met.


cdef char learn_class(Py_UCS4 character) except 0 with gil:
    CLASSES[<uint32_t>character] = ord(_characters.character_class(character))
    return CLASSES[<uint32_t>character]


cdef inline char class_at(Scan* scan, Py_ssize_t i) noexcept nogil:
    return scan.classes[MARGIN + i]


cdef inline uint32_t character_at(Scan* scan, Py_ssize_t i) noexcept nogil:
    if scan.kind == 1:
        return (<uint8_t*>scan.data)[i]
    return (<unsigned short*>scan.data)[i] if scan.kind == 2 else (<uint32_t*>scan.data)[i]


cdef inline bint begins_word(char kind) noexcept nogil:
    return kind == c'a' or kind == c'A' or kind == c'0'


cdef inline Py_ssize_t word_end(Scan* scan, Py_ssize_t i) noexcept nogil:
    cdef char kind = class_at(scan, i)
    while begins_word(kind) or kind == c'm':
        i += 1
        kind = class_at(scan, i)
    return i


cdef inline Py_ssize_t joined_word(Scan* scan, Py_ssize_t end) noexcept nogil:
    """Where the word begins that a joint at `end` leads to, or 0."""
    cdef Py_ssize_t i = end
    cdef char kind = class_at(scan, i)
    if kind == c' ':
        return 0
    if kind == c'-' or kind == c'.' or kind == c'/':
        i += 1
    elif kind == c':' and class_at(scan, i + 1) == c':':
        i += 2
    if class_at(scan, i) == c'_':
        i += 2 if class_at(scan, i + 1) == c'_' else 1
    return i if begins_word(class_at(scan, i)) else 0


cdef inline int emit(Scan* scan, Py_ssize_t start, Py_ssize_t end, uint32_t position, bint primary) except -1 nogil:
    if end - start > MAX_FORM_LENGTH:
        if not primary:
            return 0
        end = start + MAX_FORM_LENGTH
    if scan.count == scan.capacity:
        reserve(<void**>&scan.spans, &scan.capacity, scan.count + 1, sizeof(Span))
    scan.spans[scan.count] = Span(start, end, position, primary)
    scan.count += 1
    return 0


cdef inline int emit_extra(Scan* scan, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
    return emit(scan, start, end, scan.position, False)


cdef inline int emit_humps(Scan* scan, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
    cdef Py_ssize_t i, part = start
    cdef char before
    for i in range(start + 1, end):
        if class_at(scan, i) != c'A':
            continue
        before = class_at(scan, i - 1)
        if before == c'a' or (before != c'm' and class_at(scan, i + 1) == c'a' and class_at(scan, i + 2) == c'a'):
            if i - part > 1:
                emit_extra(scan, part, i)
            part = i
    if part > start and end - part > 1:
        emit_extra(scan, part, end)
    return 0


cdef bint is_prose(Scan* scan, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef char kind
    cdef Py_ssize_t i
    for i in range(start, end):
        kind = class_at(scan, i)
        if kind != c'a' and kind != c'A' and kind != c'm' and kind != c'-':
            return False
    return True


cdef int emit_joined(Scan* scan, Py_ssize_t start, Py_ssize_t end, Py_ssize_t pair_end, Py_ssize_t first,
                     Py_ssize_t last) except -1 nogil:
    """The identifiers that begin in a word of the compound from `first` to `last`."""
    cdef char before = c' ' if start == first else class_at(scan, start - 1)
    cdef Py_ssize_t tail_end = last if start == first or (before == c'/' and last - start <= MAX_TAIL_LENGTH) else 0
    cdef Py_ssize_t name_end = end, digits = end, stop = end
    while before != c'-' and before != c'_' and class_at(scan, name_end) in b"-_" and name_end < last:
        name_end = word_end(scan, joined_word(scan, name_end))
    if not is_prose(scan, start, pair_end):
        emit_extra(scan, start, pair_end)
    if tail_end > pair_end and not is_prose(scan, start, tail_end):
        emit_extra(scan, start, tail_end)
    if name_end > pair_end and name_end != tail_end and not is_prose(scan, start, name_end):
        emit_extra(scan, start, name_end)
    while digits > start and class_at(scan, digits - 1) == c'0':
        digits -= 1
    if digits == end or class_at(scan, digits - 1) == c'.':
        return 0
    while class_at(scan, stop) == c'.' and class_at(scan, stop + 1) == c'0':
        stop += 1
        while class_at(scan, stop) == c'0':
            stop += 1
    if stop > end and not (digits == start and (stop == pair_end or stop == tail_end)):
        emit_extra(scan, digits, stop)
    return 0


cdef inline bint twice(Scan* scan, Py_ssize_t i, char kind) noexcept nogil:
    return class_at(scan, i) == kind and class_at(scan, i + 1) == kind


cdef inline Py_ssize_t scan_compound(Scan* scan, Py_ssize_t first) except -1 nogil:
    cdef Py_ssize_t start = first, end = word_end(scan, first), last = end
    cdef Py_ssize_t following = joined_word(scan, last)
    while following:
        last = word_end(scan, following)
        following = joined_word(scan, last)
    while True:
        emit(scan, start, end, scan.position, True)
        if end - start <= MAX_SPLIT_LENGTH:
            emit_humps(scan, start, end)
        if twice(scan, end, c'_') and twice(scan, start - 2, c'_'):
            emit_extra(scan, start - 2, end + 2)
        if end == last:
            break
        following = joined_word(scan, end)
        emit_joined(scan, start, end, word_end(scan, following), first, last)
        start, end = following, word_end(scan, following)
        scan.position += 1
    if twice(scan, end, c'+'):
        emit_extra(scan, start, end + 2)
    elif class_at(scan, end) == c'#' and not begins_word(class_at(scan, end + 1)):
        emit_extra(scan, start, end + 1)
    scan.position += 1
    if class_at(scan, end) == c"'" and end + 1 < scan.length and character_at(scan, end + 1) | 0x20 == c's':
        if not begins_word(class_at(scan, end + 2)):
            return end + 2
    return end


cdef Py_ssize_t scan_unspaced(Scan* scan, Py_ssize_t start) except -1 with gil:
    cdef Py_ssize_t end = start, low, high, step
    while class_at(scan, end) == c'h' or class_at(scan, end) == c'm':
        end += 1
    pieces, width = split_run(PyUnicode_Substring(<object>scan.text, start, end))
    for low, high, step, primary in pieces:
        emit(scan, start + low, min(start + high, end), scan.position + step, primary)
    scan.position += <uint32_t>width
    return end


cdef int classify(Scan* scan) except -1 nogil:
    reserve(<void**>&scan.classes, &scan.class_capacity, scan.length + 2 * MARGIN, 1)
    cdef Scan text = scan[0]  # A copy that the stores below cannot alias.
    cdef Py_ssize_t i
    cdef char kind
    for i in range(text.length):
        kind = CLASSES[character_at(&text, i)]
        text.classes[MARGIN + i] = kind if kind else learn_class(<Py_UCS4>character_at(&text, i))
    memset(text.classes, c' ', MARGIN)
    memset(text.classes + MARGIN + text.length, c' ', MARGIN)
    return 0


cdef int scan_all(Scan* scan) except -1 nogil:
    cdef Py_ssize_t i = 0
    cdef char kind
    classify(scan)
    while i < scan.length:
        kind = class_at(scan, i)
        if begins_word(kind):
            i = scan_compound(scan, i)
        elif kind == c'h':
            i = scan_unspaced(scan, i)
        else:
            i += 1
    return 0


cdef int run_scan(Scan* scan, text) except -1:
    """Fill `scan.spans`. The scan may be left from another text."""
    if not PyUnicode_Check(text):
        raise TypeError(f"expected a string, not {type(text).__name__}")
    scan.text, scan.data, scan.kind = <void*>text, PyUnicode_DATA(text), PyUnicode_KIND(text)
    scan.length, scan.position, scan.count = PyUnicode_GET_LENGTH(text), 0, 0
    if scan.length < GIL_FREE_LENGTH:
        return scan_all(scan)
    with nogil:
        scan_all(scan)
    return 0


cdef class Scanner:
    cdef Scan scan

    def __dealloc__(self):
        free(self.scan.classes)
        free(self.scan.spans)


def spans(text):
    cdef Scanner scanner = Scanner.__new__(Scanner)
    run_scan(&scanner.scan, text)
    return [(span.start, span.end, span.position, span.primary) for span in scanner.scan.spans[:scanner.scan.count]]


def forms(text):
    cdef Scanner scanner = Scanner.__new__(Scanner)
    run_scan(&scanner.scan, text)
    return [PyUnicode_Substring(text, span.start, span.end) for span in scanner.scan.spans[:scanner.scan.count]]
