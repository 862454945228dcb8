# Finds a dictionary's entries by their letters. The twin documents the interface.

cdef enum:
    SIFTED = 256  # entries at a time
    MOST_SIFTED_EDITS = 2

cdef struct Sieve:
    uint32_t wanted, unwanted  # letters
    Py_ssize_t most  # of the wanted that an entry may lack, and of the unwanted that it may have


cdef inline uint32_t letters_of(const uint8_t* word, size_t size) noexcept nogil:
    cdef uint32_t letters = 0
    cdef size_t i
    for i in range(size):
        letters |= <uint32_t>(word[i] < 0xC0) << (word[i] & 31)
    return letters


cdef inline Py_ssize_t unlike_letters(const uint8_t* word, Py_ssize_t size, const uint8_t* other,
                                      Py_ssize_t length) noexcept nogil:
    cdef int32_t balance[32]
    cdef Py_ssize_t i, lacking = 0, surplus = 0
    memset(balance, 0, sizeof(balance))
    for i in range(size):
        balance[word[i] & 31] += word[i] < 0xC0
    for i in range(length):
        balance[other[i] & 31] -= other[i] < 0xC0
    for i in range(32):
        surplus += max(balance[i], 0)
        lacking += max(-balance[i], 0)
    return max(lacking, surplus)


cdef inline void sift(const uint32_t* letters, size_t count, Sieve sieve, uint8_t* passed) noexcept nogil:
    """A loop without branches, for vector registers. With many edits it lets everything pass."""
    cdef uint32_t once = sieve.most > 0, twice = sieve.most > 1, lacking, surplus
    cdef size_t i
    if sieve.most > MOST_SIFTED_EDITS:
        sieve.wanted = sieve.unwanted = 0
    for i in range(count // 16):  # The processor's own prefetching stops at the end of each page.
        prefetch(<void*>(<size_t>letters + 4096 + 64 * i))
    for i in range(count):
        lacking, surplus = sieve.wanted & ~letters[i], sieve.unwanted & letters[i]
        lacking &= lacking - once
        surplus &= surplus - once
        passed[i] = (lacking & (lacking - twice)) | (surplus & (surplus - twice)) == 0


cdef inline bint holds(const uint8_t* word, Py_ssize_t size, const uint8_t* part, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(size - length + 1):
        if word[at] == part[0] and memcmp(word + at, part, length) == 0:
            return True
    return False


cdef inline bint shares_an_edge(const uint8_t* word, Py_ssize_t size, const uint8_t* other,
                                Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t edge = min(length, 2)
    return size >= edge and not (memcmp(word, other, edge) and memcmp(word + size - edge, other + length - edge, edge))


cdef class Spellings:
    cdef tuple arrays  # which the pointers lead into
    cdef const uint8_t* data
    cdef const uint32_t* offsets
    cdef uint32_t* letters
    cdef Py_ssize_t byte_count, count
    cdef int separator

    def __cinit__(self, const uint8_t[::1] data, const uint32_t[::1] offsets, bytes separator):
        self.arrays, self.data, self.offsets = (data, offsets), &data[0], &offsets[0]
        self.byte_count, self.count = data.shape[0], max(offsets.shape[0] - 1, 0)
        self.separator = separator[0] if separator else -1
        self.letters = <uint32_t*>allocate(self.count, sizeof(uint32_t))
        cdef Py_ssize_t ordinal, size
        cdef const uint8_t* word
        with nogil:
            for ordinal in range(self.count):
                word = self.word(ordinal, &size)
                self.letters[ordinal] = letters_of(word, size)

    def __dealloc__(self):
        free(self.letters)

    def containing(self, bytes part):
        return self.find(part, Sieve(letters_of(part, len(part)), 0, 0), -1)

    def resembling(self, bytes word, Py_ssize_t slack, Py_ssize_t most):
        cdef uint32_t letters = letters_of(word, len(word))
        return self.find(word, Sieve(letters, ~letters, most), slack)

    cdef inline const uint8_t* word(self, Py_ssize_t ordinal, Py_ssize_t* size) noexcept nogil:
        cdef size_t end = min(<size_t>self.offsets[ordinal + 1], <size_t>self.byte_count)
        cdef size_t start = min(<size_t>self.offsets[ordinal], end)
        cdef const uint8_t* word = self.data + start
        cdef const uint8_t* stop = NULL if self.separator < 0 else <uint8_t*>memchr(word, self.separator, end - start)
        size[0] = end - start if stop == NULL else <size_t>(stop - word)
        return word

    cdef list find(self, bytes text, Sieve sieve, Py_ssize_t slack):
        """Without slack, the text is a part."""
        cdef const uint8_t* asked = text
        cdef const uint8_t* word
        cdef const uint8_t* mark
        cdef uint8_t passed[SIFTED]
        cdef Py_ssize_t start = 0, count, ordinal, size, length = len(text)
        cdef list found = []
        while start < self.count:
            count = min(<Py_ssize_t>SIFTED, self.count - start)
            sift(self.letters + start, count, sieve, passed)
            mark = <uint8_t*>memchr(passed, 1, count)
            while mark != NULL:
                ordinal = start + (mark - passed)
                mark = <uint8_t*>memchr(mark + 1, 1, start + count - ordinal - 1)
                word = self.word(ordinal, &size)
                if slack < 0:
                    if holds(word, size, asked, length):
                        found.append(ordinal)
                elif (
                    -slack <= size - length <= slack
                    and shares_an_edge(word, size, asked, length)
                    and unlike_letters(word, size, asked, length) <= sieve.most
                ):
                    found.append(ordinal)
            start += count
        return found
