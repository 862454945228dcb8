/* The inner loops, for each set of instructions. Nothing here needs a compiler flag, so one build runs anywhere. */

#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define HAS_X86
#include <immintrin.h>
#ifdef _MSC_VER
#include <intrin.h>
#else
#include <cpuid.h>
#endif
#elif defined(__aarch64__) || defined(_M_ARM64)
#define HAS_NEON
#include <arm_neon.h>
#endif

#if defined(__GNUC__) || defined(__clang__)
#define USING(instructions) __attribute__((target(instructions)))
#define PREFETCH(address) __builtin_prefetch((const void *)(address))
#elif defined(HAS_X86)
#define USING(instructions)
#define PREFETCH(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#else
#define PREFETCH(address)
#endif

#define CACHE_LINE 64
#define BYTES_AHEAD 4096 /* The processor's own prefetching stops at the end of each page. */
#define LANES 8          /* 16-bit sums in the narrowest vector register */

typedef struct {
    const char *name;
    /* For each of `count` rows, in how many telling bits it differs from `wanted`. */
    void (*distances)(const uint64_t *bits, size_t count, size_t words, const uint64_t *wanted,
                      const uint64_t *telling, uint16_t *found);
    float (*product)(const int8_t *values, const float *query, size_t dimensions);
} Loops;

/* A prefetch never faults, so the address may be past the end. */
static inline void prefetch(const void *start, size_t offset, size_t size) {
    for (size_t at = 0; at < size; at += CACHE_LINE) PREFETCH((uintptr_t)start + offset + at);
}

static inline unsigned bits_set(uint64_t word) {
    word -= (word >> 1) & 0x5555555555555555u;
    word = (word & 0x3333333333333333u) + ((word >> 2) & 0x3333333333333333u);
    return (unsigned)((((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0fu) * 0x0101010101010101u) >> 56);
}

static void plain_distances(const uint64_t *bits, size_t count, size_t words, const uint64_t *wanted,
                            const uint64_t *telling, uint16_t *found) {
    for (size_t row = 0; row < count; row++, bits += words) {
        unsigned total = 0;
        for (size_t word = 0; word < words; word++) total += bits_set((bits[word] ^ wanted[word]) & telling[word]);
        found[row] = (uint16_t)total;
    }
}

/* With sixteen separate sums a compiler may use vector registers, which one sum's rounding would forbid. */
static float plain_product(const int8_t *values, const float *query, size_t dimensions) {
    float sums[16] = {0}, total = 0;
    size_t at = 0;
    for (; at + 16 <= dimensions; at += 16)
        for (size_t lane = 0; lane < 16; lane++) sums[lane] += values[at + lane] * query[at + lane];
    for (; at < dimensions; at++) total += values[at] * query[at];
    for (size_t lane = 0; lane < 16; lane++) total += sums[lane];
    return total;
}

#ifdef HAS_X86

USING("popcnt")
static void popcnt_distances(const uint64_t *bits, size_t count, size_t words, const uint64_t *wanted,
                             const uint64_t *telling, uint16_t *found) {
    size_t row = 0;
    for (; row + 4 <= count; row += 4, bits += 4 * words) {
        uint64_t totals[4] = {0};
        prefetch(bits, BYTES_AHEAD, 4 * words * sizeof *bits);
        for (size_t word = 0; word < words; word++)
            for (size_t each = 0; each < 4; each++)
                totals[each] += _mm_popcnt_u64((bits[each * words + word] ^ wanted[word]) & telling[word]);
        for (size_t each = 0; each < 4; each++) found[row + each] = (uint16_t)totals[each];
    }
    plain_distances(bits, count - row, words, wanted, telling, found + row);
}

USING("avx512f,avx512vpopcntdq")
static void avx512_distances(const uint64_t *bits, size_t count, size_t words, const uint64_t *wanted,
                             const uint64_t *telling, uint16_t *found) {
    size_t row = 0;
    for (; row + 4 <= count; row += 4, bits += 4 * words) {
        __m512i totals = _mm512_setzero_si512();
        prefetch(bits, BYTES_AHEAD, 4 * words * sizeof *bits);
        for (size_t word = 0; word < words; word += 8) {
            __mmask8 present = (__mmask8)(words - word >= 8 ? 255 : (1u << (words - word)) - 1);
            __m512i asked = _mm512_maskz_loadu_epi64(present, wanted + word);
            __m512i counted = _mm512_maskz_loadu_epi64(present, telling + word);
            /* Each row has 16 bits of every lane, so one sum across the lanes serves all four. */
            __m512i four = _mm512_setzero_si512();
            for (size_t each = 4; each--;) {
                __m512i held = _mm512_maskz_loadu_epi64(present, bits + each * words + word);
                __m512i unlike = _mm512_and_si512(_mm512_xor_si512(held, asked), counted);
                four = _mm512_or_si512(_mm512_slli_epi64(four, 16), _mm512_popcnt_epi64(unlike));
            }
            totals = _mm512_add_epi64(totals, four);
        }
        uint64_t sums = (uint64_t)_mm512_reduce_add_epi64(totals);
        for (size_t each = 0; each < 4; each++) found[row + each] = (uint16_t)(sums >> 16 * each);
    }
    plain_distances(bits, count - row, words, wanted, telling, found + row);
}

USING("avx2")
static float avx2_product(const int8_t *values, const float *query, size_t dimensions) {
    __m256 sums[4];
    float lanes[8], total = 0;
    size_t at = 0;
    for (size_t each = 0; each < 4; each++) sums[each] = _mm256_setzero_ps();
    while (at + 32 <= dimensions)
        for (size_t each = 0; each < 4; each++, at += 8) {
            __m256 wide = _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)(values + at))));
            sums[each] = _mm256_add_ps(sums[each], _mm256_mul_ps(wide, _mm256_loadu_ps(query + at)));
        }
    _mm256_storeu_ps(lanes, _mm256_add_ps(_mm256_add_ps(sums[0], sums[1]), _mm256_add_ps(sums[2], sums[3])));
    for (; at < dimensions; at++) total += values[at] * query[at];
    for (size_t lane = 0; lane < 8; lane++) total += lanes[lane];
    return total;
}

typedef struct { unsigned a, b, c, d; } Registers;

static Registers identify(unsigned leaf) {
    Registers found;
#ifdef _MSC_VER
    __cpuidex((int *)&found, (int)leaf, 0);
#else
    __cpuid_count(leaf, 0, found.a, found.b, found.c, found.d);
#endif
    return found;
}

/* Which registers the operating system saves. Without that, the processor's having them is no use. */
static unsigned saved_registers(void) {
#if defined(__GNUC__) || defined(__clang__)
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
#else
    return (unsigned)_xgetbv(0);
#endif
}

#endif

#ifdef HAS_NEON

static void neon_distances(const uint64_t *bits, size_t count, size_t words, const uint64_t *wanted,
                           const uint64_t *telling, uint16_t *found) {
    for (size_t row = 0; row < count; row++, bits += words) {
        uint16x8_t totals = vdupq_n_u16(0);
        size_t word = 0;
        for (; word + 2 <= words; word += 2) {
            uint64x2_t unlike = veorq_u64(vld1q_u64(bits + word), vld1q_u64(wanted + word));
            totals = vpadalq_u8(totals, vcntq_u8(vreinterpretq_u8_u64(vandq_u64(unlike, vld1q_u64(telling + word)))));
        }
        unsigned last = word < words ? bits_set((bits[word] ^ wanted[word]) & telling[word]) : 0;
        found[row] = (uint16_t)(vaddvq_u16(totals) + last);
    }
}

#endif

#define MOST_LOOPS 4

/* Lists those that this processor can run, the fastest last, and says how many they are. */
static int usable_loops(Loops *usable) {
    int count = 0;
    usable[count++] = (Loops){"plain", plain_distances, plain_product};
#ifdef HAS_NEON
    usable[count++] = (Loops){"neon", neon_distances, plain_product};
#endif
#ifdef HAS_X86
    Registers basic = identify(1), extended = identify(0).a >= 7 ? identify(7) : (Registers){0};
    unsigned saved = basic.c >> 27 & 1 ? saved_registers() : 0;
    if (!(basic.c >> 23 & 1)) return count;
    usable[count++] = (Loops){"popcnt", popcnt_distances, plain_product};
    if ((saved & 0x06) != 0x06 || !(extended.b >> 5 & 1)) return count;
    usable[count++] = (Loops){"avx2", popcnt_distances, avx2_product};
    if ((saved & 0xe0) != 0xe0 || !(extended.b >> 16 & 1) || !(extended.c >> 14 & 1)) return count;
    usable[count++] = (Loops){"avx512", avx512_distances, avx2_product};
#endif
    return count;
}

/* Each code's sums, from a table with `LANES` of them for each byte of a code and each value that it can have. */
static inline void add_up(const uint8_t *code, size_t width, const int16_t *table, int16_t *sums) {
#if defined(HAS_X86)
    __m128i total = _mm_setzero_si128();
    for (size_t at = 0; at < width; at++, table += 256 * LANES)
        total = _mm_add_epi16(total, _mm_loadu_si128((const __m128i *)(table + code[at] * LANES)));
    _mm_storeu_si128((__m128i *)sums, total);
#elif defined(HAS_NEON)
    int16x8_t total = vdupq_n_s16(0);
    for (size_t at = 0; at < width; at++, table += 256 * LANES)
        total = vaddq_s16(total, vld1q_s16(table + code[at] * LANES));
    vst1q_s16(sums, total);
#else
    for (size_t lane = 0; lane < LANES; lane++) sums[lane] = 0;
    for (size_t at = 0; at < width; at++, table += 256 * LANES)
        for (size_t lane = 0; lane < LANES; lane++) sums[lane] += table[code[at] * LANES + lane];
#endif
}
