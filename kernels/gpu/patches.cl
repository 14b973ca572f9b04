// The convolution as a matrix product: a row for each unit of grid.cl, and a depth that runs over
// taps and input channels in steps of TILE_K. Only this file knows that it is a convolution.
//
// Defines: TILE_M, TILE_N and TILE_K, a work-group's share; SPLIT, the work-groups that share one
// tile's depth; SLICES, independent products whose inputs and outputs follow each other in memory,
// such as Winograd's; SLICE_PITCH and PANEL_PITCH as in weights.cl, with panels TILE_N wide;
// DEPTH_OVERHANGS, 1 if the steps reach past the depth.

#include "shared/grid.cl"

#define DEPTH (TAPS * GROUP_IN)
#define GROUP_PANELS CEIL_DIV(GROUP_OUT, TILE_N)
#define PANELS (GROUPS * GROUP_PANELS)
#define ROW_TILES CEIL_DIV(UNITS, TILE_M)
#define PIXEL_STEP (INPUT_LANES ? INPUT_LANES : IN_CHANNELS)
// Whether a step stays within one tap. Steps then go through the taps first, so that the same
// pixels are read again while they are still in cache.
#define WHOLE_STEPS (GROUP_IN % TILE_K == 0)
// Whether `count` channels from a multiple of `count` are one aligned vector.
#define INPUTS_IN_VECTORS(count) (GROUP_IN % (count) == 0 && INPUT_LANES % (count) == 0)
#define OUTPUTS_IN_VECTORS(count) (GROUP_OUT % (count) == 0 && LANES % (count) == 0)
// The same for `count` rows of the matrix.
#define ROWS_IN_VECTORS(count) \
    (INPUT_LANES == 1 && TAPS * STRIDE_H * STRIDE_W == 1 && !PADDED && IN_PLANE % (count) == 0)

// One work-group's share.
typedef struct {
    int top;                // the first row
    int panel, group;
    int channel, channels;  // the first output channel, and how many exist
    int slice, split;
} Share;

// Neighbouring shares read the same rows.
INLINE Share share_at(uint index)
{
    Share share;
    share.split = index % SPLIT, index /= SPLIT;
    share.panel = index % PANELS, index /= PANELS;
    share.top = index % ROW_TILES * TILE_M;
    share.slice = SLICES > 1 ? index / ROW_TILES : 0;
    share.group = GROUPS > 1 ? (uint)share.panel / GROUP_PANELS : 0;
    const int in_group = (uint)share.panel % GROUP_PANELS * TILE_N;
    share.channel = share.group * GROUP_OUT + in_group;
    share.channels = GROUP_OUT % TILE_N ? MIN(TILE_N, GROUP_OUT - in_group) : TILE_N;
    return share;
}

// A row's first input, and a column's distance from it.
typedef struct {
    int offset, y, x;
} Origin;
typedef struct {
    int offset, down, across;
    bool exists;
} Tap;

// Rows past the end repeat the last `alignment` rows.
INLINE Origin origin_at(Share share, int row, int alignment)
{
    const Unit unit =
        unit_at(UNITS % TILE_M ? MIN(share.top + row, UNITS - alignment) : share.top + row);
    const Origin origin = {input_index(unit.image + share.slice, unit.y * WIDTH + unit.x, 0),
                           unit.y, unit.x};
    return origin;
}

INLINE Tap tap_of(int group, int i, int j, int channel, bool exists)
{
    const int down = i * DILATION_H, across = j * DILATION_W;
    const Tap tap =
        {input_index(0, down * WIDTH + across, group * GROUP_IN + channel), down, across, exists};
    return tap;
}

// The row of the packed weights for column `k` of a step.
INLINE int depth_at(uint step, uint k)
{
    return (WHOLE_STEPS ? step % TAPS * GROUP_IN + step / TAPS * TILE_K : step * TILE_K) + k;
}

INLINE Tap tap_at(int group, uint step, uint k)
{
    const uint depth = step * TILE_K + k;
    const uint tap = TAPS == 1 ? 0 : WHOLE_STEPS ? step % TAPS : depth / GROUP_IN;
    const uint channel = WHOLE_STEPS ? step / TAPS * TILE_K + k : depth - tap * GROUP_IN;
    return tap_of(group, tap / KERNEL_W, tap % KERNEL_W, channel,
                  !DEPTH_OVERHANGS || depth < DEPTH);
}

INLINE bool is_input(Origin origin, Tap tap)
{
    return tap.exists && (!PADDED || in_image(origin.y + tap.down, origin.x + tap.across));
}

INLINE float load_one(global const stored *input, Origin origin, Tap tap)
{
    return is_input(origin, tap) ? LOAD_ONE(input + (origin.offset + tap.offset)) : 0.0f;
}

// Four neighbouring elements, which are aligned.
INLINE float4 load_four(global const stored *input, Origin origin, Tap tap)
{
    if (!is_input(origin, tap)) return 0.0f;
    return LOAD_ALIGNED(4, input + (origin.offset + tap.offset));
}
