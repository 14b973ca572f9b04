// The input as the CPU kernels see it: float32, with each pixel's channels together.
//
// With IN_PLACE that is the input itself, and padding is read from `zeros`. Otherwise a block first
// copies its frame into a window in the worker's scratch: [row][WINDOW_COLUMNS][PIXEL_PITCH].
//
// If FOLD_H and FOLD_W are defined, the problem is a folded one (see kbench/winograd/folding.py),
// and the SOURCE_* defines describe the real input.

#include "cpu/frame.cl"

#define LAST_X (unit_at(GRID_W - 1).x)
#define ROW_PITCH (WINDOW_COLUMNS * PIXEL_PITCH)

typedef struct {
    global const float *pixels, *zeros;
    int first_row, first_x;
} Window;

// Where a unit's first input is.
typedef struct {
    int offset, y, x;
} Origin;

INLINE Origin origin_of(Window window, int index)
{
    const Unit unit = unit_at(index);
    Origin origin = {0, unit.y, unit.x};
    if (IN_PLACE)
        origin.offset = input_index(unit.image, unit.y * WIDTH + unit.x, 0);
    else
        origin.offset = (uint)(row_number(unit) - window.first_row) / ROW_STEP * ROW_PITCH
                        + (uint)(unit.x - window.first_x) / COLUMN_STEP * PIXEL_PITCH;
    return origin;
}

// The channels of a unit's input (i, j).
INLINE global const float *pixel_at(Window window, Origin origin, int i, int j)
{
    const int down = i * DILATION_H, across = j * DILATION_W;
    global const float *first = window.pixels + origin.offset;
    if (!IN_PLACE) return first + down / ROW_STEP * ROW_PITCH + across / COLUMN_STEP * PIXEL_PITCH;
    // Only the taps near a unit's ends can lie beside the image; for the others this folds away.
    const bool may_be_beside = across < PAD_LEFT || LAST_X + across >= WIDTH;
    const bool outside = (uint)(origin.y + down) >= HEIGHT
                         || (may_be_beside && (uint)(origin.x + across) >= WIDTH);
    if (PADDED && outside) return window.zeros;
    return first + (down * WIDTH + across) * IN_CHANNELS;
}

// Copies one vector of channels of `count` pixels of a row. It may write past them, by less than
// VECTOR_WIDTH pixels, and past a pixel's channels: later writes put both right.
INLINE void copy_pixels(global const stored *input, int image, int pixel, int count, int channel,
                        global float *to)
{
#ifdef FOLD_H
    for (int x = pixel % WIDTH, y = pixel / WIDTH; count > 0; count--, x++, to += PIXEL_PITCH) {
        if (channel > 0) return;  // the first call copies all channels
        UNROLL for (int i = 0; i < IN_CHANNELS; i++) {
            const uint source_y = y * FOLD_H + i / SOURCE_CHANNELS / FOLD_W - SOURCE_TOP;
            const uint source_x = x * FOLD_W + i / SOURCE_CHANNELS % FOLD_W - SOURCE_LEFT;
            const int index =
                element_index(image, source_y * SOURCE_WIDTH + source_x, i % SOURCE_CHANNELS,
                              SOURCE_HEIGHT * SOURCE_WIDTH, SOURCE_CHANNELS, LANES);
            to[i] = source_y < SOURCE_HEIGHT && source_x < SOURCE_WIDTH
                ? LOAD_ONE(input + index) : 0.0f;
        }
    }
#elif NCHW
    const int per_load = CEIL_DIV(VECTOR_WIDTH, COLUMN_STEP);
    global const stored *from = input + input_index(image, pixel, channel);
    for (int done = 0; done < count; done += per_load) {
        vec square[VECTOR_WIDTH];
        UNROLL for (int i = 0; i < VECTOR_WIDTH; i++) {
            const bool exists = IN_CHANNELS % VECTOR_WIDTH == 0
                                || (i < IN_CHANNELS && channel + i < IN_CHANNELS);
            square[i] = exists ? load_stored(from + i * IN_PLANE + done * COLUMN_STEP) : 0.0f;
        }
        transpose(square);
        UNROLL for (int i = 0; i < per_load; i++)
            store(square[i * COLUMN_STEP], to + (done + i) * PIXEL_PITCH);
    }
#elif NHWC && PIXEL_PITCH == IN_CHANNELS && IN_CHANNELS < VECTOR_WIDTH && COLUMN_STEP == 1
    for (int i = 0; i < count * IN_CHANNELS; i += VECTOR_WIDTH)
        store(load_stored(input + input_index(image, pixel, 0) + i), to + i);
#else
    for (int i = 0; i < count; i++, pixel += COLUMN_STEP, to += PIXEL_PITCH) {
#if NHWC || LANES >= VECTOR_WIDTH
        store(load_stored(input + input_index(image, pixel, channel)), to);
#else
        UNROLL for (int c = 0; c < VECTOR_WIDTH; c += LANES)
            if (channel + c < IN_CHANNELS)
                STORE(LANES, LOAD_STORED(LANES, input + input_index(image, pixel, channel + c)),
                      to + c);
#endif
    }
#endif
}

INLINE void clear_pixels(global float *to, int count)
{
    for (int i = 0; i < count; i++) store(0.0f, to + i * PIXEL_PITCH);
}

// The window of a task's block. `buffer` has room for it, and for VECTOR_WIDTH + 1 pixels more.
INLINE Window open_window(Task task, global const stored *input, global const float *zeros,
                          global float *buffer)
{
#if IN_PLACE
    const Window window = {input, zeros, 0, 0};
#else
    const Frame frame = frame_of(task);
    const Window window = {buffer, zeros, frame.first_row, frame.first_x};
    const int2 inside = columns_inside(frame.first_x, COLUMN_STEP, frame.columns);
    const int columns = frame.columns, start = inside.x, end = inside.y;

    for (int channel = 0; channel < IN_CHANNELS; channel += VECTOR_WIDTH) {
        global float *to = buffer + channel;
        for (uint row = frame.first_row; row <= frame.last_row; row += ROW_STEP, to += ROW_PITCH) {
            const int y = row % IMAGE_ROWS - PAD_TOP;
            if ((uint)y >= HEIGHT) {
                clear_pixels(to, columns);
                continue;
            }
            const int pixel = y * WIDTH + window.first_x + start * COLUMN_STEP;
            clear_pixels(to, start);
            copy_pixels(input, row / IMAGE_ROWS, pixel, end - start, channel,
                        to + start * PIXEL_PITCH);
            clear_pixels(to + end * PIXEL_PITCH, columns - end);
        }
    }
#endif
    return window;
}
