// Where an element of the input or output lies, and the one epilogue.
//
// Defines: the problem (BATCH, IN_CHANNELS, HEIGHT, ... as in the CSV's columns, in capitals);
// LANES, the channels that are neighbours in memory: 1 for NCHW, 4 or 8 for a packed layout, and 0
// for NHWC, where all are; BIAS, 0 or 1; ACTIVATION, 0 for none, 1 for ReLU, 2 for ReLU6.
// Every tensor has fewer than 2^31 elements.

#include "shared/vector.cl"

#ifndef INPUT_LANES  // it differs only where the input has been copied into another layout
#define INPUT_LANES LANES
#endif
#define NCHW (LANES == 1)
#define NHWC (LANES == 0)
#define PACKED (LANES > 1)
#define IN_PLANE (HEIGHT * WIDTH)
#define OUT_PLANE (OUT_HEIGHT * OUT_WIDTH)
#define GROUP_IN (IN_CHANNELS / GROUPS)
#define GROUP_OUT (OUT_CHANNELS / GROUPS)
#define TAPS (KERNEL_H * KERNEL_W)

// `pixel` counts along the rows of one image.
INLINE int element_index(int image, int pixel, int channel, int plane, int channels, int lanes)
{
    if (lanes == 0) return (image * plane + pixel) * channels + channel;
    const int block = image * CEIL_DIV(channels, lanes) + (uint)channel / lanes;
    return (block * plane + pixel) * lanes + (uint)channel % lanes;
}

INLINE int input_index(int image, int pixel, int channel)
{
    return element_index(image, pixel, channel, IN_PLANE, IN_CHANNELS, INPUT_LANES);
}

INLINE int output_index(int image, int pixel, int channel)
{
    return element_index(image, pixel, channel, OUT_PLANE, OUT_CHANNELS, LANES);
}

INLINE bool in_image(int y, int x)
{
    return (uint)y < HEIGHT && (uint)x < WIDTH;
}

// Whoever stores a pixel's last channel calls this, to zero the rest of a packed layout's block.
INLINE void fill_last_block(global stored *output, int image, int pixel)
{
#if PACKED
    for (int channel = OUT_CHANNELS; channel % LANES; channel++)
        STORE_ONE(0.0f, output + output_index(image, pixel, channel));
#endif
}

// The comparisons are false for NaN, which so gets through, as poison must.
#define DEFINE_EPILOGUE(name, type)                              \
    INLINE type name(type sum, type bias)                        \
    {                                                            \
        if (BIAS) sum += bias;                                   \
        if (ACTIVATION >= 1) sum = sum < 0.0f ? (type)0.0f : sum; \
        if (ACTIVATION == 2) sum = sum > 6.0f ? (type)6.0f : sum; \
        return sum;                                              \
    }
DEFINE_EPILOGUE(epilogue, vec)
DEFINE_EPILOGUE(epilogue_one, float)
