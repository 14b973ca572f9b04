// Storing finished values, which arrive as vectors of channels, in the output's layout.
//
// Defines: STREAMS_OUTPUT, 1 if the output is NHWC, each vector a whole cache line, and too large
// for the caches, so that it is best written past them. The atomics of tasks.cl order such
// stores.

#include "cpu/tasks.cl"

// Stores the first `count` channels of one pixel. In NCHW that takes a store for each.
INLINE void store_channels(vec values, int count, global stored *output, int image, int pixel,
                           int channel)
{
#if STREAMS_OUTPUT
    STREAM(values, output + output_index(image, pixel, channel));
#elif NHWC
    store_first(values, count, output + output_index(image, pixel, channel));
#elif PACKED && LANES <= VECTOR_WIDTH && PANEL_GROUP_OUT % LANES == 0
    const union {
        vec all;
        PASTE(float, LANES) block[VECTOR_WIDTH / LANES];
    } blocks = {values};
    global stored *to = output + output_index(image, pixel, channel);
    UNROLL for (int i = 0; i < VECTOR_WIDTH / LANES; i++)
        if (i * LANES < count) STORE_STORED(LANES, blocks.block[i], to + i * LANES * OUT_PLANE);
#else
    const Lanes lanes = {values};
    count = MIN(count, VECTOR_WIDTH);
    ROLLED for (int i = 0; i < count; i++)
        STORE_ONE(lanes.lane[i], output + output_index(image, pixel, channel + i));
    if (channel + count == OUT_CHANNELS) fill_last_block(output, image, pixel);
#endif
}

// Stores a task's channels of `count` neighbouring pixels of one image, from [pixel][PANEL].
INLINE void store_pixels(global const float *from, int count, global stored *output, int image,
                         int pixel, Task task)
{
    for (int c = 0; c < task.channels; c += VECTOR_WIDTH) {
#if NCHW
        global stored *to = output + output_index(image, pixel, task.channel + c);
        for (int done = 0; done < count; done += VECTOR_WIDTH) {
            // The last square overlaps the one before, so that its stores are whole too.
            const int start = MAX(0, MIN(done, count - VECTOR_WIDTH));
            vec square[VECTOR_WIDTH];
            UNROLL for (int i = 0; i < VECTOR_WIDTH; i++)
                square[i] = load(from + (start + i) * PANEL + c);
            transpose(square);
            if (count >= VECTOR_WIDTH && c + VECTOR_WIDTH <= task.channels) {
                UNROLL for (int i = 0; i < VECTOR_WIDTH; i++)
                    store_first(square[i], VECTOR_WIDTH, to + i * OUT_PLANE + start);
            } else {
                vec spilled[VECTOR_WIDTH];
                UNROLL for (int i = 0; i < VECTOR_WIDTH; i++) spilled[i] = square[i];
                ROLLED for (int i = 0; i < MIN(VECTOR_WIDTH, task.channels - c); i++)
                    store_first(spilled[i], count, to + i * OUT_PLANE + start);
            }
        }
#else
        for (int i = 0; i < count; i++)
            store_channels(load(from + i * PANEL + c), task.channels - c, output, image, pixel + i,
                           task.channel + c);
#endif
    }
}

// The same for a whole block of pixels, which may span images.
INLINE void store_block(global const float *from, global stored *output, Task task)
{
    for (int done = 0; done < task.count;) {
        const uint first = task.first + done, pixel = first % OUT_PLANE;
        const int count = MIN(task.count - done, OUT_PLANE - pixel);
        store_pixels(from + done * PANEL, count, output, first / OUT_PLANE, pixel, task);
        done += count;
    }
}
