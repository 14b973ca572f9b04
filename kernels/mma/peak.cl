// Multiplies ones by ones on the tensor cores, `steps` times. It measures their roof, and shows
// whether `wgmma` works: every sum must come to TILE_K × `steps`.
//
// Defines: those of step.cl, for FP16, and of the included files. A work-group has 128 work-items.

#if WGMMA_PATH
#include "mma/wgmma.cl"
#else
#include "mma/mma_sync.cl"
#endif

#define TWO_ONES 0x3c003c00u

kernel __attribute__((reqd_work_group_size(128, 1, 1))) void peak(global float *means, int steps)
{
    local uint stage[STEP_BYTES / 4] __attribute__((aligned(128)));
    for (int i = get_local_id(0); i < STEP_BYTES / 4; i += 128) stage[i] = TWO_ONES;
    if (WGMMA_PATH) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    barrier(CLK_LOCAL_MEM_FENCE);

    uint words[2 * BANDS][2 * PIECES];
    float sums[BANDS][TILE_N / 2], total = 0.0f;
    UNROLL for (int i = 0; i < 4 * BANDS * PIECES; i++)
        words[i / (2 * PIECES)][i % (2 * PIECES)] = TWO_ONES;
    UNROLL for (int i = 0; i < BANDS * TILE_N / 2; i++)
        sums[i / (TILE_N / 2)][i % (TILE_N / 2)] = 0.0f;
    ROLLED for (int step = 0; step < steps; step++) {
        start_multiplying(sums, words, (uint)(size_t)stage);
        finish_multiplying(sums);
    }
    UNROLL for (int i = 0; i < BANDS * TILE_N / 2; i++)
        total += sums[i / (TILE_N / 2)][i % (TILE_N / 2)];
    means[get_global_id(0)] = total / (BANDS * TILE_N / 2);
}
