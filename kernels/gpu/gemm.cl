// The GEMM, which gathers its patches as it goes. On a pointwise layer it is a plain GEMM, and so
// it also serves explicit im2col and Winograd.
//
// Local inputs are [TILE_K][TILE_M + 4]. A work-item's rows come in fours, 4 × ITEMS_M apart.
// weights: [panel][slice][tap × input channel, padded to whole steps][TILE_N].
// The defines are those of the included files.

#include "gpu/output.cl"

#define STEPS CEIL_DIV(DEPTH, TILE_K)
#define STEP_TAPS 1
#define STEP_CHANNELS TILE_K
#define UNROLL_STEP UNROLL
#define INPUT_FOURS (TILE_M * TILE_K / 4)
#define LOCAL_PITCH (TILE_M + 4)
#define LOCAL_FLOATS (TILE_K * LOCAL_PITCH)
#define SPAN ITEM_M
#define TAP_STRIDE 1

// A four is of rows if they are neighbours in memory, and otherwise of columns. Either way,
// neighbouring work-items read neighbouring addresses.
#define FOUR_ROWS ROWS_IN_VECTORS(4)

INLINE int row_of(uint four)
{
    return FOUR_ROWS ? four % (TILE_M / 4) * 4 : NHWC ? four / (TILE_K / 4) : four % TILE_M;
}

INLINE int column_of(uint four)
{
    return FOUR_ROWS ? four / (TILE_M / 4) : 4 * (NHWC ? four % (TILE_K / 4) : four / TILE_M);
}

INLINE Origin origin_for(Share share, uint four)
{
    return origin_at(share, row_of(four), FOUR_ROWS ? 4 : 1);
}

INLINE float4 fetch_four(global const stored *input, Origin origin, int group, int step, uint four)
{
    const int k = column_of(four);
    if (FOUR_ROWS || INPUTS_IN_VECTORS(4))
        return load_four(input, origin, tap_at(group, step, k));
    Lanes values;
    UNROLL for (int i = 0; i < 4; i++)
        values.lane[i] = load_one(input, origin, tap_at(group, step, k + i));
    return values.all;
}

INLINE void stash_four(local float *inputs, uint four, float4 values)
{
    inputs += column_of(four) * LOCAL_PITCH + row_of(four);
    const Lanes lanes = {values};
    if (FOUR_ROWS) *(local float4 *)inputs = values;
    else UNROLL for (int i = 0; i < 4; i++) inputs[i * LOCAL_PITCH] = lanes.lane[i];
}

INLINE void read_span(float4 *span, local const float *inputs, int item_m, int k)
{
    UNROLL for (int i = 0; i < ITEM_M / 4; i++)
        span[i] = ((local const float4 *)inputs)[k * (LOCAL_PITCH / 4) + i * ITEMS_M + item_m];
}

#define weights_row depth_at

INLINE void store_item(Results to, Share share, int item_m, int n, const float4 *sums, float4 bias)
{
    UNROLL for (int m = 0; m < ITEM_M; m += 4) {
        const int pixel = share.top + m * ITEMS_M + 4 * item_m;
        const float4 a = sums[m], b = sums[m + 1], c = sums[m + 2], d = sums[m + 3];
        if (NCHW) {
            store_pixels(to, share, pixel, n, (float4)(a.x, b.x, c.x, d.x), bias.x);
            store_pixels(to, share, pixel, n + 1, (float4)(a.y, b.y, c.y, d.y), bias.y);
            store_pixels(to, share, pixel, n + 2, (float4)(a.z, b.z, c.z, d.z), bias.z);
            store_pixels(to, share, pixel, n + 3, (float4)(a.w, b.w, c.w, d.w), bias.w);
        } else {
            UNROLL for (int i = 0; i < 4; i++)
                store_channels(to, share, pixel + i, n, sums[m + i], bias);
        }
    }
}

#include "gpu/core.cl"
