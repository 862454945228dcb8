# The documents that two sorted lists share, found by comparing 8 of the shorter with 32 of the longer at a time.

cdef extern from *:
    """
    enum { FEW = 8, MANY = 32, LEAP = 256 };
    typedef struct { uint32_t few, many, bits; } Overlap;  /* Where two groups begin, and the shared of the many. */

    static inline uint32_t shared_bits(const uint16_t* few, const uint16_t* many) {
        static const uint16_t bit[16] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
        uint16_t shared[MANY] = {0}, low = 0, high = 0;
        int i, j;  /* Compilers turn these loops into vector instructions. */
        for (i = 0; i < FEW; i++) for (j = 0; j < MANY; j++) shared[j] |= -(many[j] == few[i]);
        for (j = 0; j < 16; j++) low |= shared[j] & bit[j], high |= shared[16 + j] & bit[j];
        return low | (uint32_t)high << 16;
    }

    /* What is left after whole groups of `size`, filled up with the highest document. */
    static inline void copy_tail(uint16_t* padded, size_t size, const uint16_t* docs, size_t count) {
        memset(padded, 0xFF, size * sizeof *docs);
        memcpy(padded, docs + count - count % size, count % size * sizeof *docs);
    }

    #define DEFINE_FIND_OVERLAPS(name, compare) \\
    static size_t name(const uint16_t* few, size_t few_count, const uint16_t* many, size_t many_count, \
                       Overlap* out) { \\
        uint16_t few_tail[FEW], many_tail[MANY]; \\
        size_t i = 0, j = 0, count = 0; \\
        copy_tail(few_tail, FEW, few, few_count); \\
        copy_tail(many_tail, MANY, many, many_count); \\
        while (i < few_count && j < many_count) { \\
            const uint16_t *ours = i + FEW <= few_count ? few + i : few_tail, *theirs; \\
            uint32_t lead, bits; \\
            while (j + LEAP < many_count && many[j + LEAP - 1] < ours[0]) j += LEAP; \\
            theirs = j + MANY <= many_count ? many + j : many_tail; \\
            bits = compare(ours, theirs); \\
            /* The group that ends first moves on. Written with comparisons, this would be compiled to a branch. */ \\
            lead = (uint32_t)theirs[MANY - 1] - ours[FEW - 1]; \\
            out[count].few = (uint32_t)i, out[count].many = (uint32_t)j, out[count].bits = bits; \\
            count += bits != 0; \\
            i += FEW * (~lead >> 31); \\
            j += MANY * ((lead - 1) >> 31); \\
        } \\
        return count; \\
    }

    DEFINE_FIND_OVERLAPS(find_overlaps_portably, shared_bits)

    #if defined(__GNUC__) && defined(__x86_64__)
    #include <immintrin.h>
    __attribute__((target("avx2"))) static inline uint32_t shared_bits_avx2(const uint16_t* few, const uint16_t* many) {
        __m256i low = _mm256_loadu_si256((const __m256i*)many), high = _mm256_loadu_si256((const __m256i*)many + 1);
        __m256i in_low = _mm256_setzero_si256(), in_high = in_low;
        for (int i = 0; i < FEW; i++) {
            in_low |= _mm256_cmpeq_epi16(low, _mm256_set1_epi16(few[i]));
            in_high |= _mm256_cmpeq_epi16(high, _mm256_set1_epi16(few[i]));
        }
        return _mm256_movemask_epi8(_mm256_permute4x64_epi64(_mm256_packs_epi16(in_low, in_high), 0xD8));
    }
    __attribute__((target("avx2"))) DEFINE_FIND_OVERLAPS(find_overlaps_avx2, shared_bits_avx2)
    #define find_overlaps (__builtin_cpu_supports("avx2") ? find_overlaps_avx2 : find_overlaps_portably)
    #else
    #define find_overlaps find_overlaps_portably
    #endif
    """
    ctypedef struct Overlap:
        uint32_t few, many, bits
    size_t find_overlaps(const uint16_t*, size_t, const uint16_t*, size_t, Overlap*) nogil


cdef uint32_t intersect(const Node* term, const uint16_t* wanted, uint32_t count, Level* level) noexcept nogil:
    """Count the wanted documents that hold the term, and note where each is in the term's run and in `wanted`."""
    cdef const uint16_t* docs = term.field.docs + term.low
    if count == 0 or term.low == term.high:
        return 0
    if count < term.high - term.low:
        return find_shared(wanted, count, level.places, docs, term.high - term.low, level.postings, level.overlaps)
    return find_shared(docs, term.high - term.low, level.postings, wanted, count, level.places, level.overlaps)


cdef uint32_t find_shared(const uint16_t* few, uint32_t few_count, uint32_t* in_few, const uint16_t* many,
                          uint32_t many_count, uint32_t* in_many, Overlap* overlaps) noexcept nogil:
    cdef size_t i, overlap_count = find_overlaps(few, few_count, many, many_count, overlaps)
    cdef uint32_t at, place, bits, step, half, count = 0
    for i in range(overlap_count):
        bits = overlaps[i].bits
        while bits:
            at, place = overlaps[i].many + lowest_bit(bits), overlaps[i].few
            if at >= many_count:  # Padding.
                break
            for step in range(3):
                half = 4 >> step
                place += half * (few[min(place + half - 1, few_count - 1)] < many[at])
            in_few[count], in_many[count] = place, at
            count += place < few_count and count < few_count  # In a forged run, one document can match many times.
            bits &= bits - 1
    return count
