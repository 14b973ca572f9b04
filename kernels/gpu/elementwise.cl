// The work mapping of kernels in which a work-item has VECTOR_WIDTH channels (1, 2 or 4) of one
// unit of grid.cl. Neighbouring work-items follow the layout, along the units or the channels.

#include "shared/grid.cl"

#if VECTOR_WIDTH == 1
#define LOAD_VECTOR LOAD_ONE
#define STORE_VECTOR STORE_ONE
#else
#define LOAD_VECTOR(pointer) LOAD_ALIGNED(VECTOR_WIDTH, pointer)
#define STORE_VECTOR(value, pointer) STORE_ALIGNED(VECTOR_WIDTH, value, pointer)
#endif

typedef struct {
    int unit, channel;
    bool exists;
} Item;

// VECTOR_WIDTH divides `channels`.
INLINE Item this_item(uint channels)
{
    const uint id = get_global_id(0), vectors = channels / VECTOR_WIDTH;
    const Item planar = {id / (vectors * IMAGE_UNITS) * IMAGE_UNITS + id % IMAGE_UNITS,
                         id / IMAGE_UNITS % vectors * VECTOR_WIDTH, id < UNITS * vectors};
    const Item interleaved = {id / vectors, id % vectors * VECTOR_WIDTH, planar.exists};
    return !NHWC && LANES <= VECTOR_WIDTH ? planar : interleaved;
}

// Input (i, j) of a unit, or zero in the padding: of one channel, or of neighbours in memory.
#define DEFINE_INPUT(name, type, load)                                                    \
    INLINE type name(global const stored *input, Unit unit, int i, int j, int channel)    \
    {                                                                                     \
        const int y = unit.y + i * DILATION_H, x = unit.x + j * DILATION_W;               \
        if (PADDED && !in_image(y, x)) return 0.0f;                                       \
        return load(input + input_index(unit.image, y * WIDTH + x, channel));             \
    }
DEFINE_INPUT(input_of, float, LOAD_ONE)
DEFINE_INPUT(inputs_of, vec, LOAD_VECTOR)

// Finishes output (i, j) of a unit, if it exists.
INLINE void store_output(global stored *output, Unit unit, int i, int j, int channel, vec sums,
                         vec bias)
{
    const int y = unit.out_y + i * INTERLEAVE_H, x = unit.out_x + j * INTERLEAVE_W;
    if (y >= OUT_HEIGHT || x >= OUT_WIDTH) return;
    global stored *to = output + output_index(unit.image, y * OUT_WIDTH + x, channel);
    const Lanes values = {epilogue(sums, bias)};
    if (!NCHW) STORE_VECTOR(values.all, to);
    else UNROLL for (int n = 0; n < VECTOR_WIDTH; n++)
        STORE_ONE(values.lane[n], to + n * OUT_PLANE);
    if (channel == OUT_CHANNELS - VECTOR_WIDTH)
        fill_last_block(output, unit.image, y * OUT_WIDTH + x);
}
