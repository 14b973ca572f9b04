// The grid of units that covers an image's output. A unit is a Winograd tile, a run of outputs
// that a kernel slides over, or else one pixel.
//
// Defines, each for H and W: GRID_*, the units along the axis; TILE_*, a unit's outputs;
// INPUTS_*, the inputs that it reads, DILATION_* apart; INTERLEAVE_*, how far apart its outputs
// are. PADDED is 1 if any unit reads outside the image.

#include "shared/tensor.cl"

#define IMAGE_UNITS (GRID_H * GRID_W)
#define UNITS (BATCH * IMAGE_UNITS)

typedef struct {
    int image;
    int out_y, out_x;  // its first output
    int y, x;          // its first input, which may lie in the padding
} Unit;

INLINE Unit unit_at(uint index)
{
    const uint row = index / GRID_W % GRID_H, column = index % GRID_W;
    Unit unit;
    unit.image = index / IMAGE_UNITS;
    unit.out_y = row / INTERLEAVE_H * (INTERLEAVE_H * TILE_H) + row % INTERLEAVE_H;
    unit.out_x = column / INTERLEAVE_W * (INTERLEAVE_W * TILE_W) + column % INTERLEAVE_W;
    unit.y = unit.out_y * STRIDE_H - PAD_TOP;
    unit.x = unit.out_x * STRIDE_W - PAD_LEFT;
    return unit;
}
