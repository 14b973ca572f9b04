// Direct convolution on a GPU. A unit of grid.cl is a run of ITEM_M outputs along a row, and a
// work-item has one. It reads the run's inputs into registers once, and slides STEP_TAPS taps of a
// kernel row over them. A step is those taps of TILE_K channels.
//
// Local inputs are [TILE_K][TILE_M runs][SPAN_PITCH].
// weights: [panel][tap][input channel, padded to whole steps][TILE_N].
// Defines: STEP_TAPS, which divides KERNEL_W; TAP_STRIDE, the inputs between a run's outputs;
// SPAN_PITCH, a multiple of 4; and those of the included files.

#include "gpu/output.cl"

#define ROW_STEPS (KERNEL_W / STEP_TAPS)
#define CHANNEL_STEPS (KERNEL_H * ROW_STEPS)
#define STEPS (CHANNEL_STEPS * CEIL_DIV(GROUP_IN, TILE_K))
#define STEP_CHANNELS MIN(TILE_K, GROUP_IN)
#define UNROLL_STEP _Pragma("unroll 2")
#define SPAN ((ITEM_M - 1) * TAP_STRIDE + STEP_TAPS)
#define INPUT_FOURS (TILE_M * SPAN * TILE_K / 4)
#define CHANNEL_PITCH (TILE_M * SPAN_PITCH + 4)
#define LOCAL_FLOATS (TILE_K * CHANNEL_PITCH)

// A four is of channels. Its place counts the inputs of all the runs.
INLINE uint place_of(uint four)
{
    return NHWC ? four / (TILE_K / 4) : four % (TILE_M * SPAN);
}

INLINE int channel_of(uint four)
{
    return 4 * (NHWC ? four % (TILE_K / 4) : four / (TILE_M * SPAN));
}

INLINE Origin origin_for(Share share, uint four)
{
    Origin origin = origin_at(share, place_of(four) / SPAN, 1);
    const int across = place_of(four) % SPAN * DILATION_W;
    origin.x += across, origin.offset += across * PIXEL_STEP;
    return origin;
}

INLINE Tap first_tap(int group, uint step, int k)
{
    const int channel = step / CHANNEL_STEPS * TILE_K + k;
    return tap_of(group, step / ROW_STEPS % KERNEL_H, step % ROW_STEPS * STEP_TAPS, channel,
                  WHOLE_STEPS || channel < GROUP_IN);
}

INLINE float4 fetch_four(global const stored *input, Origin origin, int group, int step, uint four)
{
    const int k = channel_of(four);
    if (INPUTS_IN_VECTORS(4)) return load_four(input, origin, first_tap(group, step, k));
    Lanes values;
    UNROLL for (int i = 0; i < 4; i++)
        values.lane[i] = load_one(input, origin, first_tap(group, step, k + i));
    return values.all;
}

INLINE void stash_four(local float *inputs, uint four, float4 values)
{
    const uint place = place_of(four);
    inputs += channel_of(four) * CHANNEL_PITCH + place / SPAN * SPAN_PITCH + place % SPAN;
    const Lanes lanes = {values};
    UNROLL for (int i = 0; i < 4; i++) inputs[i * CHANNEL_PITCH] = lanes.lane[i];
}

INLINE void read_span(float4 *span, local const float *inputs, int item_m, int k)
{
    inputs += k * CHANNEL_PITCH + item_m * SPAN_PITCH;
    UNROLL for (int i = 0; i < CEIL_DIV(SPAN, 4); i++) span[i] = ((local const float4 *)inputs)[i];
}

INLINE int weights_row(uint step, uint row)
{
    const uint tap = step % CHANNEL_STEPS * STEP_TAPS + row / TILE_K;
    return tap * SLICE_PITCH + step / CHANNEL_STEPS * TILE_K + row % TILE_K;
}

INLINE void store_item(Results to, Share share, int item_m, int n, const float4 *sums, float4 bias)
{
    if (share.top + item_m >= UNITS) return;
    const Unit run = unit_at(share.top + item_m);
    const int row = run.image * OUT_PLANE + run.out_y * OUT_WIDTH;
    UNROLL for (int m = 0, x = run.out_x; m < ITEM_M; m++, x += INTERLEAVE_W)
        if (x < OUT_WIDTH) store_channels(to, share, row + x, n, sums[m], bias);
}

#include "gpu/core.cl"
