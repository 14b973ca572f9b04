// The bias and activation on their own: after a split depth, or for a library that lacks them.
//
// parts: float32 [SPLIT][SLICES][the output]. It may be the output itself. A work-item takes one
// element. Defines: SPLIT, SLICES, and those of tensor.cl.

#include "shared/tensor.cl"

kernel void finish(global const float *parts, global const stored *bias, global stored *output)
{
    const uint i = get_global_id(0), elements = output_index(SLICES * BATCH, 0, 0);
    if (i >= elements) return;
#if NHWC
    const int channel = i % OUT_CHANNELS;
#else
    const int channel = i / (OUT_PLANE * LANES) % CEIL_DIV(OUT_CHANNELS, LANES) * LANES + i % LANES;
#endif
    float sum = 0.0f;
    if (channel < OUT_CHANNELS) {
        UNROLL for (int part = 0; part < SPLIT; part++) sum += parts[part * elements + i];
        sum = epilogue_one(sum, LOAD_ONE(bias + channel));
    }
    STORE_ONE(sum, output + i);
}
