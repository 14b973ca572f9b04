// The GEMM on NVIDIA's tensor cores. Like gpu/gemm.cl it gathers its patches as it goes.
//
// WORK_GROUPS stay resident, and take the SHARES in turn. A work-group has WARPS warps, each with
// BANDS bands of 16 rows and all TILE_N channels. Inputs are loaded LOOKAHEAD steps early, into
// registers or, with COPY_BYTES, into local memory. Weights stream through local memory. Both run
// on from one share into the next.
//
// weights: [panel][slice][SPLIT × SHARE_STEPS steps][piece], from `split_weights`. SHARE_STEPS is a
// multiple of LOOKAHEAD. Tensor cores truncate their sums, so these move into plain float32 totals
// every FLUSH_STEPS, another multiple. WGMMA_PATH picks the instruction. With OVERLAP a step is
// prepared while the one before is multiplied. The other defines are those of the included files.

#include "mma/results.cl"

#if COPY_BYTES
#include "mma/copied_inputs.cl"
#else
#include "mma/inputs.cl"
#endif

#if WGMMA_PATH
#include "mma/bulk_stream.cl"
#include "mma/wgmma.cl"
#else
#include "mma/async_stream.cl"
#include "mma/mma_sync.cl"
#endif

#define WARP_BYTES (TRAY_BYTES + LOOKAHEAD * COPY_BYTES)
#define FLUSHES (SHARE_STEPS > FLUSH_STEPS)
#define EACH_SUM                                     \
    UNROLL for (int band = 0; band < BANDS; band++)  \
        UNROLL for (int i = 0; i < TILE_N / 2; i++)

// Where the loads have got to.
typedef struct {
    Origin origins[LOADED_ROWS];
    int group, step;
} Cursor;

INLINE Cursor cursor_at(uint index)
{
    const Share share = share_at(index);
    Cursor cursor;
    UNROLL for (int i = 0; i < LOADED_ROWS; i++) cursor.origins[i] = loaded_origin(share, i);
    cursor.group = share.group, cursor.step = share.split * SHARE_STEPS;
    return cursor;
}

kernel __attribute__((reqd_work_group_size(32 * WARPS, 1, 1)))
void convolve(global const stored *restrict input, global const uchar *restrict weights,
              global const stored *restrict bias, global stored *restrict output,
              global float4 *parts, global uint *arrivals)
{
    local float memory[(WARPS * WARP_BYTES + LOCAL_BYTES) / 4] __attribute__((aligned(128)));
    local float *tray = memory + get_local_id(0) / 32 * (WARP_BYTES / 4);
    const uint stages = (uint)(size_t)memory + WARPS * WARP_BYTES;

    Cursor cursor = cursor_at(get_group_id(0));
    Loaded loaded[LOOKAHEAD];
    UNROLL for (int j = 0; j < LOOKAHEAD; j++) {
        place_step(loaded + j, (uint)(size_t)tray + TRAY_BYTES + j * COPY_BYTES);
        load_step(loaded + j, input, cursor.origins, cursor.group, cursor.step++, true);
    }
    open_stream(stages, weights);

    uint turn = 0;
    ROLLED for (uint index = get_group_id(0); index < SHARES; index += WORK_GROUPS) {
        float sums[BANDS][TILE_N / 2], totals[BANDS][TILE_N / 2];
        EACH_SUM sums[band][i] = totals[band][i] = 0.0f;
        ROLLED for (int done = LOOKAHEAD; done <= SHARE_STEPS; done += LOOKAHEAD) {
            const bool loads_on = done < SHARE_STEPS || index + WORK_GROUPS < SHARES;
            if (SHARES > WORK_GROUPS && done == SHARE_STEPS)
                cursor = cursor_at(index + WORK_GROUPS);
            UNROLL for (int j = 0; j < LOOKAHEAD; j++, turn++) {
                uint words[ROWS][2 * PIECES];
                words_of(loaded + j, words);
                load_step(loaded + j, input, cursor.origins, cursor.group, cursor.step++, loads_on);
                await_weights(stages, weights, turn);
                start_multiplying(sums, words, stages + turn % STAGES * STEP_BYTES);
                if (OVERLAP && j > 0) {
                    finish_earlier();
                    release_weights(stages, weights, turn - 1);
                }
                if (!OVERLAP || j == LOOKAHEAD - 1) {
                    finish_multiplying(sums);
                    release_weights(stages, weights, turn);
                }
            }
            if (FLUSHES && done % FLUSH_STEPS == 0)
                EACH_SUM totals[band][i] += sums[band][i], sums[band][i] = 0.0f;
        }
        if (FLUSHES) EACH_SUM sums[band][i] += totals[band][i];
        if (SPLIT > 1 && !join_split(sums, index, parts, arrivals)) continue;
        const Results results = {bias, output, 0};
        if (TRAY_BYTES) store_by_rows(sums, results, share_at(index), tray);
        else store_sums(sums, results, share_at(index));
    }
}

// From the float32 weights of shared/weights.cl. A work-item makes one lane's words of one channel
// in one step.
kernel void split_weights(global const float *packed, global uint *weights)
{
    const uint id = get_global_id(0), lane = id % 4, column = id / 4 % TILE_N,
               step = id / (4 * TILE_N);
    const uint steps = SPLIT * SHARE_STEPS;
    if (step >= PANELS * SLICES * steps) return;
    packed += step / steps * (steps * TILE_K * TILE_N) + channel_of_column(column);

    uint loaded[8], words[2 * PIECES];
    UNROLL for (int i = 0; i < 8; i++) {
        const int k = column_of_word(lane, i);
        const bool exists = step % steps * TILE_K + k < DEPTH;
        loaded[i] = exists ? weight_word(packed + depth_at(step % steps, k) * TILE_N) : 0;
    }
    split_words(loaded, words, true);
    weights += step * (STEP_BYTES / 4) + column / 8 * 64 + column % 8 * 4 + lane;
    UNROLL for (int i = 0; i < 2 * PIECES; i++)
        weights[i / 2 * (PIECE_BYTES / 4) + i % 2 * 32] = words[i];
}
