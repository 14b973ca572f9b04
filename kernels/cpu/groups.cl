// Narrow groups that share a vector of output channels.

#include "cpu/simd.cl"

// Only the low bits of each index count. OpenCL's own shuffle() goes lane by lane on PoCL.
#if defined(__AVX512F__) && VECTOR_WIDTH == 16
#define PERMUTE(values, indices) __builtin_ia32_permvarsf512(values, as_int16(indices))
#elif defined(__AVX2__) && VECTOR_WIDTH == 8
#define PERMUTE(values, indices) __builtin_ia32_permvarsf256(values, as_int8(indices))
#elif defined(__x86_64__) || defined(__aarch64__)
#define PERMUTE __builtin_shufflevector
#else
#define PERMUTE shuffle
#endif

// For the vector of output channels from `channel` on: in each lane, input `index` of that lane's
// group. They lie within LANEWISE vectors of the pixel's channels, which is 1 or 2.
INLINE vec inputs_of_groups(global const float *pixel, uint channel, uint index)
{
    pixel += channel / GROUP_OUT * GROUP_IN;
    if (GROUP_IN * GROUP_OUT == 1) return load(pixel);
    union {
        PASTE(uint, VECTOR_WIDTH) all;
        uint lane[VECTOR_WIDTH];
    } lanes;
    UNROLL for (int i = 0; i < VECTOR_WIDTH; i++) lanes.lane[i] = i;
    const uint in_group = VECTOR_WIDTH % GROUP_OUT ? channel % GROUP_OUT : 0;
    lanes.all = (lanes.all + in_group) / GROUP_OUT * GROUP_IN + index;
    const vec first = PERMUTE(load(pixel), lanes.all);
    if (LANEWISE == 1) return first;
    return lanes.all < VECTOR_WIDTH ? first : PERMUTE(load(pixel + VECTOR_WIDTH), lanes.all);
}
