// Finishing units of several outputs, such as Winograd tiles, a row of the grid at a time.
//
// In NCHW a row of units is first collected in a band in the worker's scratch,
// [TILE_H][pixel][PANEL], so that it can be transposed. In the other layouts each output goes
// straight to its place.

#include "cpu/output.cl"

#define USES_BAND (NCHW && INTERLEAVE_W == 1)
#define BAND_PITCH (MIN(BLOCK_UNITS, GRID_W) * TILE_W * PANEL)

// How many of a block's units, after those that are done, lie in one row of the grid.
INLINE int units_in_row(Task task, int done)
{
    return MIN(task.count - done, GRID_W - (uint)(task.first + done) % GRID_W);
}

// Finishes row `i` of a unit, for the vector of channels at `c` in the panel. `band` is the unit's
// place.
INLINE void finish_row(const vec *sums, Unit unit, int i, Task task, int c,
                       global const stored *bias, global stored *output, global float *band)
{
    const vec biases = load_stored(bias + task.channel + c);
    const int channels = PANEL_GROUP_OUT % VECTOR_WIDTH ? task.channels - c : VECTOR_WIDTH;
    const int pixel = (unit.out_y + i * INTERLEAVE_H) * OUT_WIDTH + unit.out_x;
    UNROLL for (int j = 0; j < TILE_W; j++) {
        const vec values = epilogue(sums[j], biases);
        if (USES_BAND)
            store(values, band + i * BAND_PITCH + j * PANEL + c);
        else if (OUT_WIDTH % (TILE_W * INTERLEAVE_W) == 0
                 || unit.out_x + j * INTERLEAVE_W < OUT_WIDTH)
            store_channels(values, channels, output, unit.image, pixel + j * INTERLEAVE_W,
                           task.channel + c);
    }
}

// After `count` units from `first` on have been finished.
INLINE void store_band(global const float *band, int first, int count, Task task,
                       global stored *output)
{
    if (!USES_BAND) return;
    const Unit unit = unit_at(first);
    const int width = MIN(count * TILE_W, OUT_WIDTH - unit.out_x);
    ROLLED for (int i = 0, y = unit.out_y; i < TILE_H && y < OUT_HEIGHT; i++, y += INTERLEAVE_H)
        store_pixels(band + i * BAND_PITCH, width, output, unit.image, y * OUT_WIDTH + unit.out_x,
                     task);
}
