// Convolution with so few channels in a group, as in a depthwise layer, that tiles of them
// would be mostly empty. A unit is a line of outputs, down a column or along a row, and a work-item
// slides the kernel over it for VECTOR_WIDTH channels. These are either of one group, or each of
// its own. The second dimension of the launch is the slice, as in patches.cl.
//
// weights: [slice or tap][input channel of the group][OUT_CHANNELS].
// Defines: ACROSS, 1 for lines along rows; TAP_STRIDE, the inputs between a line's outputs; and
// those of the included files.

#include "gpu/elementwise.cl"

#define LINE (TILE_H * TILE_W)
#define LINE_INPUTS (ACROSS ? INPUTS_W : INPUTS_H)
#define LINE_TAPS (ACROSS ? KERNEL_W : KERNEL_H)
// The row and the column, from the places along a line and beside it.
#define ROW(along, beside) (ACROSS ? (beside) : (along))
#define COLUMN(along, beside) (ACROSS ? (along) : (beside))

kernel void convolve(global const stored *restrict input, global const vec *restrict weights,
                     global const stored *restrict bias, global stored *restrict output)
{
    const Item item = this_item(OUT_CHANNELS);
    if (!item.exists) return;
    Unit unit = unit_at(item.unit);
    unit.image += get_global_id(1);
    weights += (get_global_id(1) * GROUP_IN * OUT_CHANNELS + item.channel) / VECTOR_WIDTH;
    const int first_channel = (uint)item.channel / GROUP_OUT * GROUP_IN;

    vec sums[LINE];
    UNROLL for (int m = 0; m < LINE; m++) sums[m] = 0.0f;
    for (int c = 0; c < GROUP_IN; c++)
        for (int j = 0; j < TAPS / LINE_TAPS; j++) {
            vec line[LINE_INPUTS];
            UNROLL for (int i = 0; i < LINE_INPUTS; i++)
                line[i] = GROUP_OUT == 1
                    ? inputs_of(input, unit, ROW(i, j), COLUMN(i, j), first_channel + c)
                    : (vec)input_of(input, unit, ROW(i, j), COLUMN(i, j), first_channel + c);
            UNROLL for (int i = 0; i < LINE_TAPS; i++) {
                const int tap = ROW(i, j) * KERNEL_W + COLUMN(i, j);
                const vec w = weights[(tap * GROUP_IN + c) * (OUT_CHANNELS / VECTOR_WIDTH)];
                UNROLL for (int m = 0; m < LINE; m++) sums[m] += line[m * TAP_STRIDE + i] * w;
            }
        }
    const vec added = BIAS ? LOAD_VECTOR(bias + item.channel) : 0.0f;
    UNROLL for (int m = 0; m < LINE; m++)
        store_output(output, unit, ROW(m, 0), COLUMN(m, 0), item.channel, sums[m], added);
}
