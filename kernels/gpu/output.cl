// Finishing sums and storing them in the output's layout, four at a time where that is aligned.
//
// Defines: those of patches.cl, with VECTOR_WIDTH 4. With WRITES_PARTS the sums go unfinished to
// `parts`, float32 [SPLIT][the output], for shared/epilogue.cl to add up.

#include "gpu/patches.cl"

typedef struct {
    global const stored *restrict bias;
    global stored *restrict output;
    global float *restrict parts;
} Results;

// `pixel` counts through the batch, and `n` from the share's first channel.
INLINE bool is_result(Share share, uint pixel, int n)
{
    return pixel < BATCH * OUT_PLANE && (GROUP_OUT % TILE_N == 0 || n < share.channels);
}

INLINE float bias_of(Results to, Share share, int n)
{
    return BIAS && !WRITES_PARTS && is_result(share, 0, n)
        ? LOAD_ONE(to.bias + share.channel + n) : 0.0f;
}

INLINE float4 biases_of(Results to, Share share, int n)
{
    if (BIAS && !WRITES_PARTS && GROUP_OUT % 4 == 0)
        return LOAD_ALIGNED(4, to.bias + share.channel + n);
    return (float4)(bias_of(to, share, n), bias_of(to, share, n + 1), bias_of(to, share, n + 2),
                    bias_of(to, share, n + 3));
}

INLINE int result_index(Share share, uint pixel, int n)
{
    const int first_image = WRITES_PARTS ? share.split * SLICES * BATCH + share.slice : share.slice;
    if (NHWC) return output_index(first_image, pixel, share.channel + n);
    return output_index(first_image + pixel / OUT_PLANE, pixel % OUT_PLANE, share.channel + n);
}

INLINE void store_one(Results to, Share share, uint pixel, int n, float sum, float bias)
{
    if (!is_result(share, pixel, n)) return;
    if (WRITES_PARTS) {
        to.parts[result_index(share, pixel, n)] = sum;
        return;
    }
    STORE_ONE(epilogue_one(sum, bias), to.output + result_index(share, pixel, n));
    if (share.channel + n == OUT_CHANNELS - 1)
        fill_last_block(to.output, pixel / OUT_PLANE, pixel % OUT_PLANE);
}

INLINE void store_four(Results to, Share share, uint pixel, int n, float4 sums, float4 biases)
{
    if (!is_result(share, pixel, n)) return;
    const int index = result_index(share, pixel, n);
    if (WRITES_PARTS) *(global float4 *)(to.parts + index) = sums;
    else STORE_ALIGNED(4, epilogue(sums, biases), to.output + index);
}

// Channels n to n + 3 of one pixel; `n` is a multiple of 4.
INLINE void store_channels(Results to, Share share, uint pixel, int n, float4 sums, float4 biases)
{
    if (OUTPUTS_IN_VECTORS(4) && OUT_CHANNELS % MAX(LANES, 1) == 0) {
        store_four(to, share, pixel, n, sums, biases);
    } else {
        const Lanes sum = {sums}, bias = {biases};
        UNROLL for (int i = 0; i < 4; i++)
            store_one(to, share, pixel, n + i, sum.lane[i], bias.lane[i]);
    }
}

// One channel of four neighbouring pixels; `pixel` is a multiple of 4.
INLINE void store_pixels(Results to, Share share, uint pixel, int n, float4 sums, float bias)
{
    if (NCHW && OUT_PLANE % 4 == 0) {
        store_four(to, share, pixel, n, sums, bias);
    } else {
        const Lanes sum = {sums};
        UNROLL for (int i = 0; i < 4; i++) store_one(to, share, pixel + i, n, sum.lane[i], bias);
    }
}

// The same for two; `pixel` is even.
INLINE void store_two_pixels(Results to, Share share, uint pixel, int n, float first, float second,
                             float bias)
{
    if (!NCHW || OUT_PLANE % 2 || WRITES_PARTS) {
        store_one(to, share, pixel, n, first, bias);
        store_one(to, share, pixel + 1, n, second, bias);
    } else if (is_result(share, pixel, n)) {
        const float2 values = {epilogue_one(first, bias), epilogue_one(second, bias)};
        STORE_ALIGNED(2, values, to.output + result_index(share, pixel, n));
    }
}
