// Loading neighbouring channels as whole words, as many at once as their alignment allows.

#include "gpu/patches.cl"
#include "mma/terms.cl"

// 0 where channels are no neighbours in memory, or where halves do not pair up.
#define LOAD_WORDS                                                          \
    (INPUTS_IN_VECTORS(4 * PER_WORD) ? 4 : INPUTS_IN_VECTORS(2 * PER_WORD) ? 2 \
                                         : INPUT_LANES != 1 && INPUTS_IN_VECTORS(PER_WORD))

INLINE void load_words(uint *to, global const stored *from, bool exists)
{
#if LOAD_WORDS == 4
    const uint4 four = exists ? *(global const uint4 *)from : 0;
    to[0] = four.x, to[1] = four.y, to[2] = four.z, to[3] = four.w;
#elif LOAD_WORDS == 2
    const uint2 two = exists ? *(global const uint2 *)from : 0;
    to[0] = two.x, to[1] = two.y;
#else
    to[0] = exists ? *(global const uint *)from : 0;
#endif
}
