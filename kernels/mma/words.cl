// Loading neighbouring channels as whole words, as many at once as their alignment allows.
//
// Defines: LOAD_WORDS, which is 4, 2 or 1; or 0 where channels are no neighbours in memory, or
// halves do not pair up.

#include "gpu/patches.cl"
#include "mma/terms.cl"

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
