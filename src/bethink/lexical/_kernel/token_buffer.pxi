# Collects the tokens of many texts, with each distinct form held once.

cdef struct Token:
    uint32_t form, doc, place

cdef struct Slot:
    uint64_t head  # The form's first eight bytes: most look-ups need no other memory.
    uint32_t hash
    uint32_t form  # Plus one; 0 marks a free slot.

cdef uint64_t SEED = int.from_bytes(os.urandom(8), "little")  # So that no text can be made to collide.


cdef inline size_t write_utf8(uint8_t* out, uint32_t character) noexcept nogil:
    cdef size_t i, size = 2 if character < 0x800 else 3 if character < 0x10000 else 4
    for i in range(size - 1, 0, -1):
        out[i] = 0x80 | character & 0x3F
        character >>= 6
    out[0] = (0xFF00 >> size) & 0xFF | character
    return size


cdef class TokenBuffer(Scanner):
    cdef Token* rows
    cdef size_t row_count, row_capacity
    cdef uint8_t* arena  # The forms, as UTF-8 with ASCII in lower case.
    cdef size_t arena_size, arena_capacity
    cdef size_t* ends
    cdef size_t form_count, form_capacity
    cdef Slot* slots
    cdef size_t slot_count
    cdef bint busy

    def __dealloc__(self):
        free(self.rows)
        free(self.arena)
        free(self.ends)
        free(self.slots)

    def add(self, uint32_t doc, text):
        self.require_idle()
        self.busy = True
        try:
            run_scan(&self.scan, text)
            if self.scan.length < GIL_FREE_LENGTH:
                self.take_spans(doc)
            else:
                with nogil:
                    self.take_spans(doc)
        finally:
            self.busy = False

    def discard(self, uint32_t doc):
        self.require_idle()
        while self.row_count and self.rows[self.row_count - 1].doc == doc:
            self.row_count -= 1

    def forms(self):
        self.require_idle()
        cdef size_t i
        return [
            PyUnicode_DecodeUTF8(<char*>self.arena + self.start(i), self.ends[i] - self.start(i), NULL)
            for i in range(self.form_count)
        ]

    def tokens(self):
        self.require_idle()
        result = np.empty((self.row_count, 3), np.uint32)
        cdef uint32_t[:, ::1] view = result
        if self.row_count:
            memcpy(&view[0, 0], self.rows, self.row_count * sizeof(Token))
        return result

    cdef int require_idle(self) except -1:
        if self.busy:
            raise RuntimeError("a writer is being used by two threads at once")
        return 0

    cdef inline size_t start(self, size_t form) noexcept nogil:
        return self.ends[form - 1] if form else 0

    cdef int take_spans(self, uint32_t doc) except -1 nogil:
        cdef Span span
        reserve(<void**>&self.rows, &self.row_capacity, self.row_count + self.scan.count, sizeof(Token))
        for span in self.scan.spans[:self.scan.count]:
            self.rows[self.row_count] = Token(self.intern(span.start, span.end), doc, span.position << 1 | span.primary)
            self.row_count += 1
        return 0

    cdef inline uint32_t intern(self, Py_ssize_t start, Py_ssize_t end) except? 0xFFFFFFFF nogil:
        if self.arena_size + 4 * (end - start) + 8 > self.arena_capacity or self.form_count * 2 >= self.slot_count:
            self.grow(end - start)
        cdef uint8_t* form = self.arena + self.arena_size
        cdef size_t i, size = 0
        cdef uint32_t character
        cdef uint64_t head = 0, mixed = SEED
        for start in range(start, end):
            character = character_at(&self.scan, start)
            if character < 0x80:
                character |= (character - c'A' < 26) << 5
                form[size] = character
                if size < 8:
                    head = head << 8 | character
                size += 1
            else:
                for i in range(write_utf8(form + size, character)):
                    if size < 8:
                        head = head << 8 | form[size]
                    size += 1
            mixed = (mixed ^ character) * 0x9E3779B97F4A7C15ULL
            mixed ^= mixed >> 29
        return self.find_or_add(size, head, (mixed * 0x9E3779B97F4A7C15ULL) >> 32)

    cdef inline uint32_t find_or_add(self, size_t size, uint64_t head, uint32_t hash) noexcept nogil:
        """The number of the form that lies just past the arena's end."""
        cdef size_t mask = self.slot_count - 1, i = hash & mask, known
        while self.slots[i].form:
            if self.slots[i].hash == hash and self.slots[i].head == head:
                known = self.slots[i].form - 1
                if size < 8 or (self.ends[known] - self.start(known) == size
                                and memcmp(self.arena + self.start(known), self.arena + self.arena_size, size) == 0):
                    return known
            i = (i + 1) & mask
        self.arena_size += size
        self.ends[self.form_count] = self.arena_size
        self.form_count += 1
        self.slots[i] = Slot(head, hash, self.form_count)
        return self.form_count - 1

    cdef int grow(self, size_t characters) except -1 nogil:
        reserve(<void**>&self.arena, &self.arena_capacity, self.arena_size + 4 * characters + 8, 1)
        if self.form_count * 2 < self.slot_count:
            return 0
        cdef size_t i, count = max(self.slot_count * 2, <size_t>256)
        cdef Slot slot
        reserve(<void**>&self.ends, &self.form_capacity, count // 2, sizeof(size_t))
        cdef Slot* slots = <Slot*>calloc(count, sizeof(Slot))
        if slots == NULL:
            with gil:
                raise MemoryError()
        for slot in self.slots[:self.slot_count]:
            if slot.form:
                i = slot.hash & (count - 1)
                while slots[i].form:
                    i = (i + 1) & (count - 1)
                slots[i] = slot
        free(self.slots)
        self.slots, self.slot_count = slots, count
        return 0
