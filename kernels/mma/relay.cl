// Copies the input into NHWC with its channels padded to 16 bytes, which gemm.cl loads fastest.
//
// A work-item writes 16 bytes of one pixel. A warp takes 16 pixels by 32 bytes, so that it reads
// and writes whole sectors. Defines: PIECES, a pixel's 16-byte pieces, and those of tensor.cl.

#include "shared/tensor.cl"

#if HALF
typedef ushort bits;
#else
typedef uint bits;
#endif
#define PER_PIECE (16 / sizeof(bits))
#define PAIR MIN(PIECES, 2)

kernel void relay(global const bits *restrict input, global uint4 *restrict relaid)
{
    const uint id = get_global_id(0), set = id / (64 * PAIR), pairs = CEIL_DIV(PIECES, PAIR);
    const uint pixel = set / pairs * 64 + id / PAIR % 64, piece = set % pairs * PAIR + id % PAIR;
    if (pixel >= BATCH * IN_PLANE || piece >= PIECES) return;
    union {
        uint4 all;
        bits at[PER_PIECE];
    } values;
    UNROLL for (int i = 0, c = piece * PER_PIECE; i < PER_PIECE; i++, c++)
        values.at[i] = c < IN_CHANNELS
            ? input[input_index(pixel / IN_PLANE, pixel % IN_PLANE, c)] : 0;
    relaid[pixel * PIECES + piece] = values.all;
}
