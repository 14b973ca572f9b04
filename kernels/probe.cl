// The launch that shows whether a device works: y[i] = x[i] * x[i] + i.
// Buffers: x and y hold one float for each work-item. Any local size will do.
kernel void probe(global const float *x, global float *y) {
    const size_t i = get_global_id(0);
    y[i] = x[i] * x[i] + (float)i;
}
