// How numbers become the 32-bit words that tensor cores multiply. TERMS is one of:
//   FP16  the halves as they are
//   TF32  each float rounded to tf32
//   FP32  the same, and a word of two bf16 for both cross terms with what the rounding left over

#include "shared/vector.cl"

#define FP16 0
#define TF32 1
#define FP32 2

#define PER_WORD (TERMS == FP16 ? 2 : 1)

INLINE uint main_word(uint loaded)
{
    return TERMS == FP16 ? loaded : (loaded + 0x1000u) & 0xffffe000u;
}

// Weights pair their cross terms the other way.
INLINE uint cross_word(uint loaded, bool is_weight)
{
    const float x = as_float(loaded), high = as_float(main_word(loaded));
    uint pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;"
        : "=r"(pair) : "f"(is_weight ? x - high : high), "f"(is_weight ? x : x - high));
    return pair;
}

// The word that starts at a float32 weight of shared/weights.cl, as if it had been loaded.
INLINE uint weight_word(global const float *packed)
{
    uint word = as_uint(packed[0]);
    if (TERMS == FP16)
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(packed[TILE_N]), "f"(packed[0]));
    return word;
}
