// Packs the weights for a GEMM core, after transforming them if the algorithm is Winograd.
//
// Defines: those of vector.cl. For Winograd also KERNEL_H, KERNEL_W, PRODUCTS_H, PRODUCTS_W and the
// matrices WEIGHTS_H and WEIGHTS_W. For a folded problem also FOLD_H, FOLD_W, SOURCE_KERNEL_H and
// SOURCE_KERNEL_W; `taps` is then the source's. The sizes are arguments, so that layers share
// builds. MERGE groups of the layer count as one, with zeros for the channels that do not meet.
//
// packed: float [panel][slice][input channel][output channel of the panel]. A panel is `width`
// output channels of one group, and a slice is a tap or a Winograd product. The pitches count rows
// of `width` floats. What is not written here stays zero.
//
// A work-item (vector of output channels, input channel, panel) writes every slice.

#include "shared/vector.cl"

// The lanes from `start` up to `end` exist.
INLINE vec gather(global const stored *first, int step, int start, int end)
{
    Lanes values;
    UNROLL for (int i = 0; i < VECTOR_WIDTH; i++)
        values.lane[i] = i >= start && i < end ? LOAD_ONE(first + i * step) : 0.0f;
    return values.all;
}

#ifdef PRODUCTS_H
constant float weights_h[] = WEIGHTS_H, weights_w[] = WEIGHTS_W;
#endif

kernel void pack_weights(global const stored *weights, global float *packed, int group_in,
                         int group_out, int taps, int channels_last, int width, int slice_pitch,
                         int panel_pitch)
{
    const int lane = get_global_id(0) * VECTOR_WIDTH;
    int channel = get_global_id(1);
    const int panel = get_global_id(2), group_panels = CEIL_DIV(group_out, width);
    const int in_group = panel % group_panels * width + lane, own_out = group_out / MERGE;
    const int start = MERGE > 1 ? channel / group_in * own_out - in_group : 0;
    const int end = MERGE > 1 ? start + own_out : group_out - in_group;
    if (end <= 0 || start >= VECTOR_WIDTH) return;
    global vec *out = (global vec *)(packed + (panel * panel_pitch + channel) * width + lane);
    const int slice_step = slice_pitch * width / VECTOR_WIDTH;
    if (MERGE > 1) channel %= group_in;

#ifdef FOLD_H
    group_in /= FOLD_H * FOLD_W;
    const int row_phase = channel / group_in / FOLD_W, column_phase = channel / group_in % FOLD_W;
    channel %= group_in;
#else
#define FOLD_H 1
#define FOLD_W 1
#define SOURCE_KERNEL_H KERNEL_H
#define SOURCE_KERNEL_W KERNEL_W
    const int row_phase = 0, column_phase = 0;
#endif
    const int filter = group_in * taps, tap_step = channels_last ? group_in : 1;
    weights += (panel / group_panels * group_out + in_group) * filter;
    weights += channel * (channels_last ? 1 : taps);

#ifdef PRODUCTS_H
    vec values[KERNEL_H][KERNEL_W];
    for (int y = 0; y < KERNEL_H; y++)
        for (int x = 0; x < KERNEL_W; x++) {
            const int i = y * FOLD_H + row_phase, j = x * FOLD_W + column_phase;
            const bool exists = i < SOURCE_KERNEL_H && j < SOURCE_KERNEL_W;
            values[y][x] =
                gather(weights + (i * SOURCE_KERNEL_W + j) * tap_step, filter, start, exists * end);
        }
    for (int i = 0; i < PRODUCTS_H; i++) {
        vec row[KERNEL_W];
        UNROLL for (int x = 0; x < KERNEL_W; x++) {
            row[x] = 0.0f;
            UNROLL for (int y = 0; y < KERNEL_H; y++)
                row[x] += weights_h[i * KERNEL_H + y] * values[y][x];
        }
        for (int j = 0; j < PRODUCTS_W; j++) {
            vec sum = 0.0f;
            UNROLL for (int x = 0; x < KERNEL_W; x++) sum += weights_w[j * KERNEL_W + x] * row[x];
            out[(i * PRODUCTS_W + j) * slice_step] = sum;
        }
    }
#else
    for (int tap = 0; tap < taps; tap++)
        out[tap * slice_step] = gather(weights + tap * tap_step, filter, start, end);
#endif
}
