// Vectors of VECTOR_WIDTH floats (1, 2, 4, 8 or 16), and the type in which tensors are stored.
//
// Defines: VECTOR_WIDTH; HALF, 1 if tensors are stored as float16. Arithmetic is always float32.

// Conditions on defines draw warnings, and Oclgrind prints their count even under -w.
#ifdef __clang__
#pragma clang diagnostic ignored "-Weverything"
#endif

#define INLINE static __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))
// Unlike the built-in functions, these fold to constants early enough for loops to unroll.
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#if VECTOR_WIDTH == 1
typedef float vec;
#else
typedef PASTE(float, VECTOR_WIDTH) vec;
#endif

// A vector whose lanes are reached by number.
typedef union {
    vec all;
    float lane[VECTOR_WIDTH];
} Lanes;

#if HALF
typedef half stored;
#define LOAD_ONE(pointer) vload_half(0, pointer)
#define STORE_ONE(value, pointer) vstore_half(value, 0, pointer)
#else
typedef float stored;
#define LOAD_ONE(pointer) (*(pointer))
#define STORE_ONE(value, pointer) (*(pointer) = (value))
#endif

// `count` elements at an address that is a multiple of their size.
#if HALF
// They move as integers, because some compilers move each half of a vloada_half on its own.
#define DEFINE_ALIGNED(count, bits)                                        \
    INLINE float##count load_aligned##count(global const half *from)       \
    {                                                                      \
        const bits words = *(global const bits *)from;                     \
        return vload_half##count(0, (const half *)&words);                 \
    }                                                                      \
    INLINE void store_aligned##count(float##count values, global half *to) \
    {                                                                      \
        bits words;                                                        \
        vstore_half##count(values, 0, (half *)&words);                     \
        *(global bits *)to = words;                                        \
    }
DEFINE_ALIGNED(2, uint)
DEFINE_ALIGNED(4, uint2)
DEFINE_ALIGNED(8, uint4)
#define LOAD_ALIGNED(count, pointer) PASTE(load_aligned, count)(pointer)
#define STORE_ALIGNED(count, value, pointer) PASTE(store_aligned, count)(value, pointer)
#else
#define LOAD_ALIGNED(count, pointer) (*(global const PASTE(float, count) *)(pointer))
#define STORE_ALIGNED(count, value, pointer) (*(global PASTE(float, count) *)(pointer) = (value))
#endif
