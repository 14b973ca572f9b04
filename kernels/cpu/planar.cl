// Direct convolution on a CPU with vectors of pixels: for NCHW layers that have too little depth to
// pay for transposing, and for NHWC layers with too few channels to fill a vector. A panel is whole
// groups. A unit is TILE_H rows of TILE_VECTORS vectors, of TILE_CHANNELS output channels.
//
// A task first copies its frame into the worker's scratch, with the columns sorted into the PHASES
// of the stride that taps read: [input channel][row][phase][PHASE_PITCH], with PLANE_PITCH between
// channels. A unit's inputs count as neighbours, so DILATION_W is 1, and the real one is TAP_STEP.
//
// weights: [group][set of TILE_CHANNELS][tap][input channel][TILE_CHANNELS].
// Defines: TAP_STRIDE, the inputs between a unit's rows, and those of the included files.

#include "cpu/frame.cl"

#define ROW_PITCH (PHASES * PHASE_PITCH)
#define GROUP_SETS CEIL_DIV(GROUP_OUT, TILE_CHANNELS)
// Between the inputs of one phase, and between neighbouring outputs, in memory.
#define INPUT_STEP (STRIDE_W * (NCHW ? 1 : IN_CHANNELS))
#define OUTPUT_STEP (NCHW ? 1 : OUT_CHANNELS)
#define EACH_VECTOR(start, end) for (int i = start; i < end; i += VECTOR_WIDTH)

// Each loop may write less than a vector too far, which later writes put right.
INLINE void copy_row(global const stored *row, int first_x, int columns, global float *to)
{
    const int2 inside = columns_inside(first_x, STRIDE_W, columns);
    global const stored *from = row + input_index(0, first_x, 0);
    // Short runs of many planes are too much for the processor's own prefetcher.
    if (NCHW && BLOCK_UNITS < GRID_W && GROUP_IN >= 16)
        for (int i = 0; i < BLOCK_UNITS * TILE_W * STRIDE_W; i += LINE_FLOATS)
            PREFETCH(from + BLOCK_UNITS * TILE_W * STRIDE_W + i);
    EACH_VECTOR(0, inside.x) store(0.0f, to + i);
    if (INPUT_STEP == 1)
        EACH_VECTOR(inside.x, inside.y) store(load_stored(from + i), to + i);
    else if (INPUT_STEP == 2)
        EACH_VECTOR(inside.x, inside.y)
            store((vec)(load_stored(from + 2 * i).even,
                        load_stored(from + 2 * i + VECTOR_WIDTH).even), to + i);
    else
        for (int i = inside.x; i < inside.y; i++) to[i] = LOAD_ONE(from + i * INPUT_STEP);
    EACH_VECTOR(inside.y, columns) store(0.0f, to + i);
}

INLINE void copy_plane(global const stored *input, Frame frame, int channel, global float *to)
{
    uint image = (uint)frame.first_row / IMAGE_ROWS;
    int y = (uint)frame.first_row % IMAGE_ROWS - PAD_TOP;
    for (int row = frame.first_row; row <= frame.last_row; row += ROW_STEP, to += ROW_PITCH) {
        if ((uint)y < HEIGHT)
            _Pragma("unroll 2") for (int phase = 0; phase < PHASES; phase++)
                copy_row(input + input_index(image, y * WIDTH, channel), frame.first_x + phase,
                         CEIL_DIV(frame.columns, STRIDE_W), to + phase * PHASE_PITCH);
        else EACH_VECTOR(0, ROW_PITCH) store(0.0f, to + i);
        y += ROW_STEP;
        if (BATCH > 1 && y >= IMAGE_ROWS - PAD_TOP) y -= IMAGE_ROWS, image++;
    }
}

INLINE void store_run(vec values, int count, global stored *to)
{
    const Lanes lanes = {values};
    if (OUTPUT_STEP == 1) store_first(values, count, to);
    else ROLLED for (int i = 0; i < MIN(count, VECTOR_WIDTH); i++)
        STORE_ONE(lanes.lane[i], to + i * OUTPUT_STEP);
}

#define EACH_SUM                                       \
    UNROLL for (int n = 0; n < TILE_CHANNELS; n++)     \
        UNROLL for (int m = 0; m < TILE_H; m++)        \
            UNROLL for (int v = 0; v < TILE_VECTORS; v++)

// `planes` is at the unit's first input. `channels` of those from `channel` on exist.
INLINE void convolve_unit(global const float *planes, global const float *weights, Unit unit,
                          int channel, int channels, global const stored *bias,
                          global stored *output)
{
    vec sums[TILE_CHANNELS][TILE_H][TILE_VECTORS];
    EACH_SUM sums[n][m][v] = 0.0f;
    ROLLED for (int c = 0; c < GROUP_IN; c++, planes += PLANE_PITCH, weights += TILE_CHANNELS)
        ROLLED for (uint j = 0; j < KERNEL_W; j++) {
            global const float *column =
                planes + j * TAP_STEP % STRIDE_W * PHASE_PITCH + j * TAP_STEP / STRIDE_W;
            UNROLL for (int i = 0; i < INPUTS_H; i++) {
                global const float *row = column + i * DILATION_H / ROW_STEP * ROW_PITCH;
                EACH_SUM {
                    const int down = i - m * TAP_STRIDE, tap = down * KERNEL_W + j;
                    if (down >= 0 && down < KERNEL_H)
                        sums[n][m][v] += load(row + v * VECTOR_WIDTH)
                                         * weights[tap * (GROUP_IN * TILE_CHANNELS) + n];
                }
            }
        }

    output += output_index(unit.image, unit.out_y * OUT_WIDTH + unit.out_x, channel);
    EACH_SUM {
        const int down = m * INTERLEAVE_H, x = v * VECTOR_WIDTH;
        const int count = OUT_WIDTH % TILE_W ? OUT_WIDTH - unit.out_x - x : VECTOR_WIDTH;
        const bool has_row =
            OUT_HEIGHT % (TILE_H * INTERLEAVE_H) == 0 || unit.out_y + down < OUT_HEIGHT;
        if (has_row && count > 0 && (GROUP_OUT % TILE_CHANNELS == 0 || n < channels))
            store_run(epilogue(sums[n][m][v], LOAD_ONE(bias + channel + n)), count,
                      output + output_index(0, down * OUT_WIDTH + x, n));
    }
}

OUTLINED void work(int worker, CONVOLUTION_ARGUMENTS)
{
    for (Task task = no_task(); next_task(&task, worker, counters);) {
        const Frame frame = frame_of(task);
        const uint first_group = (uint)task.channel / GROUP_OUT;
        const uint groups = (uint)task.channels / GROUP_OUT;
        ROLLED for (int c = 0; c < groups * GROUP_IN; c++)
            copy_plane(input, frame, first_group * GROUP_IN + c, scratch + c * PLANE_PITCH);

        ROLLED for (uint set = 0; set < groups * GROUP_SETS; set++) {
            const int group = set / GROUP_SETS, n = set % GROUP_SETS * TILE_CHANNELS;
            ROLLED for (int t = 0; t < task.count; t++) {
                const Unit unit = unit_at(task.first + t);
                const int offset = (uint)(row_number(unit) - frame.first_row) / ROW_STEP * ROW_PITCH
                                   + (uint)(unit.x - frame.first_x) / STRIDE_W;
                convolve_unit(
                    scratch + group * GROUP_IN * PLANE_PITCH + offset,
                    weights + (first_group * GROUP_SETS + set) * (TAPS * GROUP_IN * TILE_CHANNELS),
                    unit, task.channel + group * GROUP_OUT + n, GROUP_OUT - n, bias, output);
            }
        }
    }
}
