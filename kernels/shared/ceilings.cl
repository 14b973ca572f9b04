// The kernels that measure a device's roofs.
//
// Defines: those of vector.cl; CHAINS, the independent sums of a work-item; RUN, the neighbouring
// vectors that a work-item copies.

#include "shared/vector.cl"

// CHAINS × `steps` multiply-adds of a vector for each work-item.
kernel void multiply(global vec *data, int steps)
{
    const vec scale = data[0] + 0.5f, offset = data[1] + 1.0f;
    vec sums[CHAINS], total = 0.0f;
    UNROLL for (int i = 0; i < CHAINS; i++) sums[i] = get_global_id(0) + i;
    _Pragma("unroll 8") for (int step = 0; step < steps; step++)
        UNROLL for (int i = 0; i < CHAINS; i++) sums[i] = sums[i] * scale + offset;
    UNROLL for (int i = 0; i < CHAINS; i++) total += sums[i];
    data[2 + get_global_id(0)] = total;
}

kernel void copy(global const vec *restrict from, global vec *restrict to)
{
    const size_t first = get_global_id(0) * RUN;
    for (int i = 0; i < RUN; i++) to[first + i] = from[first + i] + 1.0f;
}
