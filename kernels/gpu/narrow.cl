// Convolution with so few output channels in a group, as in a depthwise layer, that tiles of them
// would be mostly empty. A unit is a column of TILE_H outputs, and a work-item slides the kernel
// down it for one channel. The second dimension of the launch is the slice, as in patches.cl.
//
// weights: [slice or tap][input channel of the group][OUT_CHANNELS].
// Defines: TAP_STRIDE, the inputs between a column's outputs, and those of the included files.

#include "gpu/elementwise.cl"

kernel void convolve(global const stored *restrict input, global const float *restrict weights,
                     global const stored *restrict bias, global stored *restrict output)
{
    const Item item = this_item(OUT_CHANNELS);
    if (!item.exists) return;
    Unit unit = unit_at(item.unit);
    unit.image += get_global_id(1);
    weights += get_global_id(1) * GROUP_IN * OUT_CHANNELS + item.channel;
    const int first_channel = (uint)item.channel / GROUP_OUT * GROUP_IN;

    float sums[TILE_H];
    UNROLL for (int m = 0; m < TILE_H; m++) sums[m] = 0.0f;
    for (int c = 0; c < GROUP_IN; c++)
        for (int j = 0; j < KERNEL_W; j++) {
            float column[INPUTS_H];
            UNROLL for (int i = 0; i < INPUTS_H; i++)
                column[i] = input_of(input, unit, i, j, first_channel + c);
            UNROLL for (int i = 0; i < KERNEL_H; i++) {
                const float w = weights[((i * KERNEL_W + j) * GROUP_IN + c) * OUT_CHANNELS];
                UNROLL for (int m = 0; m < TILE_H; m++) sums[m] += column[m * TAP_STRIDE + i] * w;
            }
        }
    const float added = BIAS ? LOAD_ONE(bias + item.channel) : 0.0f;
    UNROLL for (int m = 0; m < TILE_H; m++)
        store_output(output, unit, m, 0, item.channel, sums[m], added);
}
