// The portable GPU core: a work-group takes one tile through the depth, a step at a time, with two
// copies of the step in local memory. While it multiplies one, the next is on its way from memory.
//
// A work-item sums ITEM_M rows by ITEM_N channels, its channels in fours. No warp is assumed.
// The includer says how inputs get into local memory and out of it:
//   STEPS, STEP_TAPS   the steps of the whole depth, and the taps whose weights a step needs
//   INPUT_FOURS        the float4s that a step fetches; LOCAL_FLOATS, their size in local memory
//   SPAN, TAP_STRIDE   the inputs of one channel that a work-item reads, and how its rows use them
//   origin_for, fetch_four, stash_four, read_span, weights_row and store_item, as called below

#define THREADS (ITEMS_M * ITEMS_N)
#define WEIGHT_FOURS (STEP_TAPS * TILE_K * TILE_N / 4)
#define INPUT_LOADS CEIL_DIV(INPUT_FOURS, THREADS)
#define WEIGHT_LOADS CEIL_DIV(WEIGHT_FOURS, THREADS)
#define SHARE_STEPS CEIL_DIV(STEPS, SPLIT)
// The `i`-th of the `total` that this work-item moves is number `f`.
#define EACH_FOUR(total)                                                                  \
    UNROLL for (uint i = 0, f = id; i < CEIL_DIV(total, THREADS); i++, f += THREADS)      \
        if ((total) % THREADS == 0 || f < (total))

// `i` is a constant. Through `Lanes`, LLVM would load a 128-bit integer, which Oclgrind cannot run.
INLINE float lane_of(float4 four, int i)
{
    return i == 0 ? four.x : i == 1 ? four.y : i == 2 ? four.z : four.w;
}

INLINE void multiply_step(float4 sums[ITEM_M][ITEM_N / 4], local const float *inputs,
                          local const float4 *weights, int item_m, int item_n)
{
    UNROLL_STEP for (int k = 0; k < STEP_CHANNELS; k++) {
        float4 span[CEIL_DIV(SPAN, 4)];
        read_span(span, inputs, item_m, k);
        UNROLL for (int tap = 0; tap < STEP_TAPS; tap++)
            UNROLL for (int n = 0; n < ITEM_N / 4; n++) {
                const float4 w = weights[(tap * TILE_K + k) * (TILE_N / 4) + n * ITEMS_N + item_n];
                UNROLL for (int m = 0, at = tap; m < ITEM_M; m++, at += TAP_STRIDE)
                    sums[m][n] += lane_of(span[at / 4], at % 4) * w;
            }
    }
}

kernel __attribute__((reqd_work_group_size(THREADS, 1, 1)))
void convolve(global const stored *restrict input, global const float4 *restrict weights,
              global const stored *restrict bias, global stored *restrict output,
              global float *restrict parts)
{
    local float4 local_inputs[2][LOCAL_FLOATS / 4], local_weights[2][WEIGHT_FOURS];
    const uint id = get_local_id(0);
    const Share share = share_at(get_group_id(0));
    weights += (share.panel * PANEL_PITCH + share.slice * SLICE_PITCH) * (TILE_N / 4);

    // Neighbours store neighbouring outputs, eight at a time, and so read few distinct operands.
    const uint along = NCHW ? ITEMS_M : ITEMS_N, other = THREADS / along;
    const uint run = along % 8 ? along : 8;
    const uint fast = id % run + id / (run * other) * run, slow = id / run % other;
    const int item_m = NCHW ? fast : slow, item_n = NCHW ? slow : fast;

    Origin origins[INPUT_LOADS];
    EACH_FOUR(INPUT_FOURS) origins[i] = origin_for(share, f);
    float4 sums[ITEM_M][ITEM_N / 4];
    UNROLL for (int m = 0; m < ITEM_M; m++)
        UNROLL for (int n = 0; n < ITEM_N / 4; n++) sums[m][n] = 0.0f;

    const int first = share.split * SHARE_STEPS;
    const int count = STEPS % SPLIT ? MIN(SHARE_STEPS, STEPS - first) : SHARE_STEPS;
    float4 next_inputs[INPUT_LOADS], next_weights[WEIGHT_LOADS];
#define FETCH(step)                                                                            \
    EACH_FOUR(INPUT_FOURS) next_inputs[i] = fetch_four(input, origins[i], share.group, step, f); \
    EACH_FOUR(WEIGHT_FOURS)                                                                    \
        next_weights[i] = \
            weights[weights_row(step, f / (TILE_N / 4)) * (TILE_N / 4) + f % (TILE_N / 4)]

    FETCH(first);
    ROLLED for (int step = 0; step < count; step++) {
        local float *inputs = (local float *)local_inputs[step % 2];
        EACH_FOUR(INPUT_FOURS) stash_four(inputs, f, next_inputs[i]);
        EACH_FOUR(WEIGHT_FOURS) local_weights[step % 2][f] = next_weights[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step + 1 < count) {
            FETCH(first + step + 1);
        }
        multiply_step(sums, inputs, local_weights[step % 2], item_m, item_n);
    }

    const Results results = {bias, output, parts};
    UNROLL for (int n = 0; n < ITEM_N / 4; n++) {
        const int channel = 4 * (n * ITEMS_N + item_n);
        float4 column[ITEM_M];
        UNROLL for (int m = 0; m < ITEM_M; m++) column[m] = sums[m][n];
        store_item(results, share, item_m, channel, column, biases_of(results, share, channel));
    }
}
