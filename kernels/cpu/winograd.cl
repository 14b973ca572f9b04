// Winograd on a CPU, in one launch. A worker transforms a block of tiles, and then for each panel
// does one GEMM for each product and transforms the result back, all within its own scratch.
//
// weights: [panel][product][input channel][PANEL]. A worker's scratch:
//   from 0        the sums, [product][tile][PANEL], with SUMS_PITCH between products
//   at WINDOW_AT  the window
//   at MATRIX_AT  the transformed input, [product][tile][MATRIX_PITCH], with PRODUCT_PITCH
//   at BAND_AT    for NCHW, a row of finished tiles on its way to being transposed
// The other defines are those of the included files.

#include "cpu/window.cl"
#include "cpu/matrix.cl"
#include "shared/transforms.cl"
#define FINISHES 0
#include "cpu/gemm.cl"

#define USES_BAND (NCHW && INTERLEAVE_W == 1)
#define BAND_PITCH (MIN(BLOCK_UNITS, GRID_W) * TILE_W * PANEL)

INLINE void transform_input(Window window, int tile, global float *transformed)
{
    const Origin origin = origin_of(window, tile);
    global const float *pixels[INPUTS_W][INPUTS_H];
    ROLLED for (int j = 0; j < INPUTS_W; j++)
        UNROLL for (int i = 0; i < INPUTS_H; i++) pixels[j][i] = pixel_at(window, origin, i, j);

    for (int c = 0; c < IN_CHANNELS; c += VECTOR_WIDTH) {
        vec between[PRODUCTS_H][INPUTS_W];
        ROLLED for (int j = 0; j < INPUTS_W; j++) {
            vec column[INPUTS_H], result[PRODUCTS_H];
            UNROLL for (int i = 0; i < INPUTS_H; i++) column[i] = load(pixels[j][i] + c);
            input_down(column, result);
            UNROLL for (int i = 0; i < PRODUCTS_H; i++) between[i][j] = result[i];
        }
        ROLLED for (int i = 0; i < PRODUCTS_H; i++) {
            vec result[PRODUCTS_W];
            input_across(between[i], result);
            UNROLL for (int j = 0; j < PRODUCTS_W; j++)
                store(result[j], transformed + (i * PRODUCTS_W + j) * PRODUCT_PITCH + c);
        }
    }
}

INLINE void transform_output(global const float *sums, Unit tile, Task task,
                             global const stored *bias, global stored *output, global float *band)
{
    const int rows = MIN(TILE_H, CEIL_DIV(OUT_HEIGHT - tile.out_y, INTERLEAVE_H));
    ROLLED for (int c = 0; c < task.channels; c += VECTOR_WIDTH) {
        vec between[TILE_H][PRODUCTS_W];
        ROLLED for (int j = 0; j < PRODUCTS_W; j++) {
            vec column[PRODUCTS_H], result[TILE_H];
            UNROLL for (int i = 0; i < PRODUCTS_H; i++)
                column[i] = load(sums + (i * PRODUCTS_W + j) * SUMS_PITCH + c);
            output_down(column, result);
            UNROLL for (int i = 0; i < TILE_H; i++) between[i][j] = result[i];
        }
        const vec biases = load_stored(bias + task.channel + c);
        const int channels = PANEL_GROUP_OUT % VECTOR_WIDTH ? task.channels - c : VECTOR_WIDTH;
        ROLLED for (int i = 0; i < rows; i++) {
            vec result[TILE_W];
            output_across(between[i], result);
            const int pixel = (tile.out_y + i * INTERLEAVE_H) * OUT_WIDTH + tile.out_x;
            UNROLL for (int j = 0; j < TILE_W; j++) {
                const vec values = epilogue(result[j], biases);
                if (USES_BAND)
                    store(values, band + i * BAND_PITCH + j * PANEL + c);
                else if (tile.out_x + j * INTERLEAVE_W < OUT_WIDTH)
                    store_channels(values, channels, output, tile.image, pixel + j * INTERLEAVE_W,
                                   task.channel + c);
            }
        }
    }
}

// Goes along the block's tiles a row of the grid at a time.
INLINE void finish_block(global const float *sums, Task task, global const stored *bias,
                         global stored *output, global float *band)
{
    for (int done = 0; done < task.count;) {
        const int first = task.first + done;
        const int count = MIN(task.count - done, GRID_W - first % GRID_W);
        ROLLED for (int t = 0; t < count; t++)
            transform_output(sums + (done + t) * PANEL, unit_at(first + t), task, bias, output,
                             band + t * TILE_W * PANEL);
        done += count;
        if (!USES_BAND) continue;
        const Unit tile = unit_at(first);
        const int width = MIN(count * TILE_W, OUT_WIDTH - tile.out_x);
        ROLLED for (int i = 0, y = tile.out_y; i < TILE_H && y < OUT_HEIGHT; i++, y += INTERLEAVE_H)
            store_pixels(band + i * BAND_PITCH, width, output, tile.image,
                         y * OUT_WIDTH + tile.out_x, task);
    }
}

kernel void convolve(CONVOLUTION_ARGUMENTS)
{
    scratch += get_global_id(0) * WORKER_FLOATS;
    global float *transformed = scratch + MATRIX_AT;
    for (Task task = no_task(); next_task(&task, counters);) {
        if (task.new_block) {
            const Window window = open_window(task, input, zeros, scratch + WINDOW_AT);
            ROLLED for (int t = 0; t < task.count; t++)
                transform_input(window, task.first + t, transformed + t * MATRIX_PITCH);
        }
        ROLLED for (int product = 0; product < PRODUCTS; product++) {
            const Operands with = {weights + (task.panel * PRODUCTS + product) * PANEL_DEPTH * PANEL,
                                   bias, scratch + product * SUMS_PITCH, output};
            multiply_block(transformed + product * PRODUCT_PITCH, with, task);
        }
        finish_block(scratch, task, bias, output, scratch + BAND_AT);
    }
}
