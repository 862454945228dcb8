"""The scans, with the fastest instructions that the processor has. twin.py is the reference, and documents them."""

from libc.stdint cimport INT16_MIN, UINT16_MAX, int8_t, int16_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memchr

import numpy as np

cdef extern from "loops.h" nogil:
    enum:
        LANES
        MOST_LOOPS
    ctypedef struct Loops:
        const char* name
        void (*distances)(const uint64_t*, size_t, size_t, const uint64_t*, const uint64_t*, uint16_t*) noexcept nogil
        float (*product)(const int8_t*, const float*, size_t) noexcept nogil
    int usable_loops(Loops*)
    void prefetch(const void*, size_t, size_t)
    void add_up(const uint8_t*, size_t, const int16_t*, int16_t*)

cdef enum:
    BLOCK = 512  # distances at a time
    ROWS_AHEAD = 16

cdef Loops usable[MOST_LOOPS]
cdef int usable_count = usable_loops(usable)
cdef Loops chosen = usable[usable_count - 1]

INSTRUCTIONS = tuple([usable[at].name.decode() for at in range(usable_count)])


def use(str instructions):
    """Go on with another of `INSTRUCTIONS`, so that tests reach them all. The last is in use at first."""
    global chosen
    chosen = usable[<int>INSTRUCTIONS.index(instructions)]


def least_unlike(
    const uint64_t[:, ::1] bits, const uint64_t[::1] wanted, const uint64_t[::1] telling, allowed, Py_ssize_t count
):
    cdef const uint8_t[::1] is_allowed = allowed.view(np.uint8)
    cdef Py_ssize_t rows = bits.shape[0], words = bits.shape[1]
    if wanted.shape[0] != words or telling.shape[0] != words or is_allowed.shape[0] != rows or count < 1:
        raise ValueError("the arrays do not fit together")
    slots, distances = np.empty(rows, np.intp), np.empty(rows, np.uint16)
    cdef Py_ssize_t[::1] kept_slots = slots, kept_at = np.zeros(64 * words + 1, np.intp)
    cdef uint16_t[::1] kept_distances = distances
    cdef uint16_t block[BLOCK]
    cdef uint8_t is_near[BLOCK]
    cdef const uint8_t* mark
    cdef Py_ssize_t start = 0, size, at, kept = 0, within = 0
    cdef uint16_t cut = min(64 * words, UINT16_MAX)
    with nogil:
        while start < rows:
            size = min(<Py_ssize_t>BLOCK, rows - start)
            chosen.distances(&bits[start, 0], size, words, &wanted[0], &telling[0], block)
            for at in range(size):  # Few are near, and `memchr` finds those faster than a branch for each would.
                is_near[at] = block[at] <= cut
            mark = <uint8_t*>memchr(is_near, 1, size)
            while mark != NULL:
                at = mark - is_near
                mark = <uint8_t*>memchr(mark + 1, 1, size - at - 1)
                if is_allowed[start + at]:
                    kept_slots[kept] = start + at
                    kept_distances[kept] = block[at]
                    kept_at[block[at]] += 1
                    kept += 1
                    within += 1
            # The cut only falls, so one pass keeps all that the last cut lets through, and few others.
            while within - kept_at[cut] >= count:
                within -= kept_at[cut]
                cut -= 1
            start += size
        within = 0
        for at in range(kept):
            kept_slots[within], kept_distances[within] = kept_slots[at], kept_distances[at]
            within += kept_distances[at] <= cut
    return slots[:within], distances[:within]


def products(const int8_t[:, ::1] values, const Py_ssize_t[::1] slots, const float[::1] query):
    cdef Py_ssize_t at, count = slots.shape[0], dimensions = values.shape[1]
    if query.shape[0] != dimensions:
        raise ValueError("the arrays do not fit together")
    for at in range(count):
        if not 0 <= slots[at] < values.shape[0]:
            raise IndexError("a slot is out of range")
    result = np.empty(count, np.float32)
    cdef float[::1] found = result
    with nogil:
        for at in range(count):
            if at + ROWS_AHEAD < count:
                prefetch(&values[slots[at + ROWS_AHEAD], 0], 0, dimensions)
            found[at] = chosen.product(&values[slots[at], 0], &query[0], dimensions)
    return result


def highest_sums(const uint8_t[:, ::1] codes, sizes, const int16_t[:, :] steps):
    cdef const Py_ssize_t[::1] runs = sizes
    cdef Py_ssize_t width = codes.shape[1], count = steps.shape[1], group, run, code, lane, _
    if steps.shape[0] != 8 * width or sizes.sum() != codes.shape[0] or sizes.min(initial=1) < 1:
        raise ValueError("the arrays do not fit together")
    cdef Py_ssize_t groups = (count + LANES - 1) // LANES
    padded = np.zeros((8 * width, groups * LANES), np.int16)
    padded[:, :count] = steps
    result = np.empty((runs.shape[0], groups * LANES), np.int16)
    cdef int16_t[:, ::1] highest = result, all_steps = padded
    cdef int16_t[:, :, ::1] table = np.empty((width, 256, LANES), np.int16)
    cdef int16_t sums[LANES]
    cdef int16_t best[LANES]
    with nogil:
        for group in range(groups):
            fill(table, all_steps, group * LANES)
            code = 0
            for run in range(runs.shape[0]):
                for lane in range(LANES):
                    best[lane] = INT16_MIN
                for _ in range(runs[run]):
                    add_up(&codes[code, 0], width, &table[0, 0, 0], sums)
                    for lane in range(LANES):
                        best[lane] = max(best[lane], sums[lane])
                    code += 1
                for lane in range(LANES):
                    highest[run, group * LANES + lane] = best[lane]
    return result[:, :count]


cdef void fill(int16_t[:, :, ::1] table, int16_t[:, ::1] steps, Py_ssize_t first) noexcept nogil:
    """For each byte of a code and each value that it can have: what it adds to the columns from `first` on."""
    cdef Py_ssize_t byte, bit, at, lane
    cdef int16_t* sums
    cdef int16_t gain[LANES]
    for byte in range(table.shape[0]):
        sums = &table[byte, 0, 0]
        for lane in range(LANES):
            sums[lane] = 0
            for bit in range(8):
                sums[lane] -= steps[8 * byte + bit, first + lane]
        # A value whose highest bit is this one is a lower value with one step turned round.
        for bit in range(8):
            for lane in range(LANES):
                gain[lane] = 2 * steps[8 * byte + 7 - bit, first + lane]
            for at in range(1 << bit):
                for lane in range(LANES):
                    sums[((1 << bit) + at) * LANES + lane] = sums[at * LANES + lane] + gain[lane]
