// Multiplying a step on Hopper, with the inputs in registers and the weights in local memory, at
// the address `stage`. It goes on in the background until finished.
//
// Defines: BANDS, as in gemm.cl.

#include "mma/step.cl"
#define COLUMNS TILE_N
#include "mma/hopper.cl"

INLINE void start_multiplying(float sums[BANDS][TILE_N / 2], uint words[2 * BANDS][2 * PIECES],
                              uint stage)
{
    UNROLL for (int row = 0; row < 2 * BANDS; row++)
        UNROLL for (int i = 0; i < 2 * PIECES; i++) asm volatile("" : "+r"(words[row][i]));
    PIN(sums[0], BANDS * TILE_N / 2);
    open_batch();
    UNROLL for (int i = 0; i < PIECES; i++)
        UNROLL for (int band = 0; band < BANDS; band++)
            multiply_registers(sums[band], words[2 * band] + 2 * i, words[2 * band + 1] + 2 * i,
                               descriptor((stage + i * PIECE_BYTES) / 16, 8, 16), takes_tf32(i));
    close_batch();
}

INLINE void finish_multiplying(float sums[BANDS][TILE_N / 2])
{
    finish_all();
    PIN(sums[0], BANDS * TILE_N / 2);
}
