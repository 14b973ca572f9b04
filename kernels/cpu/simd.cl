// Loads, stores, prefetches and the transposition, as a CPU's vector unit wants them.
//
// Defines: VECTOR_WIDTH, 4, 8 or 16. Only STREAM needs more than a float's alignment. A load may
// reach a little past its buffer, into the guard zone; the lanes from there reach no output.

#include "shared/tensor.cl"

#define LINE_FLOATS 16
#define OUTLINED static __attribute__((noinline))

// OpenCL's own prefetch() does nothing on PoCL.
#if defined(__x86_64__) || defined(__aarch64__)
#define PREFETCH(address) __builtin_prefetch((const void *)(ulong)(address), 0, 2)
#define STREAM(value, address) __builtin_nontemporal_store(value, (global vec *)(address))
#else
#define PREFETCH(address)
#define STREAM store
#endif

typedef float2 __attribute__((aligned(4))) loose2;
typedef float4 __attribute__((aligned(4))) loose4;
typedef float8 __attribute__((aligned(4))) loose8;
typedef float16 __attribute__((aligned(4))) loose16;
#define LOAD(count, pointer) (*(global const PASTE(loose, count) *)(pointer))
#define STORE(count, value, pointer) (*(global PASTE(loose, count) *)(pointer) = (value))
#if HALF
#define LOAD_STORED(count, pointer) PASTE(vload_half, count)(0, pointer)
#define STORE_STORED(count, value, pointer) PASTE(vstore_half, count)(value, 0, pointer)
#else
#define LOAD_STORED LOAD
#define STORE_STORED STORE
#endif

INLINE vec load(global const float *from) { return LOAD(VECTOR_WIDTH, from); }
INLINE void store(vec value, global float *to) { STORE(VECTOR_WIDTH, value, to); }
INLINE vec load_stored(global const stored *from) { return LOAD_STORED(VECTOR_WIDTH, from); }

// Stores the first `count` lanes, which is at least one.
INLINE void store_first(vec value, int count, global stored *to)
{
    if (count >= VECTOR_WIDTH) {
        STORE_STORED(VECTOR_WIDTH, value, to);
        return;
    }
#define PEEL(part, whole, size) \
    float##size part = whole.lo; \
    if (count & size) {         \
        STORE_STORED(size, part, to); \
        to += size;             \
        part = whole.hi;        \
    }
#if VECTOR_WIDTH == 16
    PEEL(eight, value, 8) PEEL(four, eight, 4) PEEL(two, four, 2)
#elif VECTOR_WIDTH == 8
    PEEL(four, value, 4) PEEL(two, four, 2)
#else
    PEEL(two, value, 2)
#endif
    if (count & 1) STORE_ONE(two.x, to);
}

INLINE float sum_of_lanes(vec value)
{
#if VECTOR_WIDTH == 16
    const float4 four = (value.lo + value.hi).lo + (value.lo + value.hi).hi;
#elif VECTOR_WIDTH == 8
    const float4 four = value.lo + value.hi;
#else
    const float4 four = value;
#endif
    return (four.lo + four.hi).x + (four.lo + four.hi).y;
}

// Transposes VECTOR_WIDTH vectors: each round interleaves the first half of them with the second.
INLINE void transpose(vec *rows)
{
    UNROLL for (int round = 1; round < VECTOR_WIDTH; round *= 2) {
        vec mixed[VECTOR_WIDTH];
        UNROLL for (int i = 0; i < VECTOR_WIDTH / 2; i++) {
            const vec a = rows[i], b = rows[i + VECTOR_WIDTH / 2];
            vec low = a, high = b;
            low.even = a.lo, low.odd = b.lo, high.even = a.hi, high.odd = b.hi;
            mixed[2 * i] = low, mixed[2 * i + 1] = high;
        }
        UNROLL for (int i = 0; i < VECTOR_WIDTH; i++) rows[i] = mixed[i];
    }
}
