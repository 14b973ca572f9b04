// The work mapping of kernels in which a work-item has one channel of one unit of grid.cl.
// Neighbouring work-items follow the layout: along the units in NCHW, and otherwise the channels.

#include "shared/grid.cl"

typedef struct {
    int unit, channel;
    bool exists;
} Item;

INLINE Item this_item(uint channels)
{
    const uint id = get_global_id(0);
    const Item planar = {id / (channels * IMAGE_UNITS) * IMAGE_UNITS + id % IMAGE_UNITS,
                         id / IMAGE_UNITS % channels, id < UNITS * channels};
    const Item interleaved = {id / channels, id % channels, planar.exists};
    return NCHW ? planar : interleaved;
}

// Input (i, j) of a unit, or zero in the padding.
INLINE float input_of(global const stored *input, Unit unit, int i, int j, int channel)
{
    const int y = unit.y + i * DILATION_H, x = unit.x + j * DILATION_W;
    if (PADDED && !in_image(y, x)) return 0.0f;
    return LOAD_ONE(input + input_index(unit.image, y * WIDTH + x, channel));
}

// Finishes output (i, j) of a unit, if it exists.
INLINE void store_output(global stored *output, Unit unit, int i, int j, int channel, float sum,
                         float bias)
{
    const int y = unit.out_y + i * INTERLEAVE_H, x = unit.out_x + j * INTERLEAVE_W;
    if (y >= OUT_HEIGHT || x >= OUT_WIDTH) return;
    STORE_ONE(epilogue_one(sum, bias),
              output + output_index(unit.image, y * OUT_WIDTH + x, channel));
    if (channel == OUT_CHANNELS - 1) fill_last_block(output, unit.image, y * OUT_WIDTH + x);
}
