// Explicit im2col: writes the patches as a tensor in the input's layout, with the output's pixels
// and channels [group][tap][input channel]. A pointwise convolution then finishes the job.
//
// The defines are those of the included files.

#include "gpu/elementwise.cl"

kernel void gather(global const stored *restrict input, global stored *restrict patches)
{
    const Item item = this_item(IN_CHANNELS);
    if (!item.exists) return;
    const Unit unit = unit_at(item.unit);
    const int first = item.channel / GROUP_IN * TAPS * GROUP_IN + item.channel % GROUP_IN;
    for (int tap = 0; tap < TAPS; tap++) {
        const int index = element_index(unit.image, item.unit % OUT_PLANE, first + tap * GROUP_IN,
                                        OUT_PLANE, TAPS * IN_CHANNELS, LANES);
        STORE_ONE(input_of(input, unit, tap / KERNEL_W, tap % KERNEL_W, item.channel),
                  patches + index);
    }
}
