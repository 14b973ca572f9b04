// Winograd on a CPU, in one launch. A worker transforms a block of tiles, and then for each panel
// does one GEMM for each product and transforms the result back, all within its own scratch.
//
// weights: [panel][product][input channel][PANEL]. A worker's scratch:
//   from 0        the sums, [product][tile][PANEL], with SUMS_PITCH between products
//   at WINDOW_AT  the window
//   at MATRIX_AT  the transformed input, [product][tile][MATRIX_PITCH], with PRODUCT_PITCH
//   at BAND_AT    the band
// The other defines are those of the included files.

#include "cpu/band.cl"
#include "cpu/window.cl"
#include "cpu/matrix.cl"
#include "shared/transforms.cl"
#define FINISHES 0
#include "cpu/gemm.cl"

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
        ROLLED for (int i = 0; i < rows; i++) {
            vec result[TILE_W];
            output_across(between[i], result);
            finish_row(result, tile, i, task, c, bias, output, band);
        }
    }
}

INLINE void finish_block(global const float *sums, Task task, global const stored *bias,
                         global stored *output, global float *band)
{
    for (int done = 0, count; done < task.count; done += count) {
        count = units_in_row(task, done);
        ROLLED for (int t = 0; t < count; t++)
            transform_output(sums + (done + t) * PANEL, unit_at(task.first + done + t), task, bias,
                             output, band + t * TILE_W * PANEL);
        store_band(band, task.first + done, count, task, output);
    }
}

// NHWC tensors that outgrow the caches would stall the transforms. With FETCHES_AHEAD each product
// therefore fetches a part of this task's outputs, and of the next block's new inputs.
INLINE void fetch_ahead(Task task, uint product, global const stored *input, global stored *output)
{
    const uint rows = task.count * TILE_H;
    for (uint row = product * rows / PRODUCTS;
         !STREAMS_OUTPUT && row < (product + 1) * rows / PRODUCTS; row++) {
        const Unit tile = unit_at(task.first + row / TILE_H);
        const int pixel = (tile.out_y + row % TILE_H * INTERLEAVE_H) * OUT_WIDTH + tile.out_x;
        UNROLL for (int j = 0; j < TILE_W; j++)
            UNROLL for (int c = 0; c < PANEL; c += LINE_FLOATS)
                PREFETCH(output
                         + output_index(tile.image, pixel + j * INTERLEAVE_W, task.channel + c));
    }
    const uint step = task.panel * PRODUCTS + product, steps = PANELS * PRODUCTS;
    for (uint row = step * rows / steps; row < (step + 1) * rows / steps; row++) {
        const Unit tile = unit_at(task.first + task.count + row / TILE_H);
        const int y = tile.y + (INPUTS_H - 1 - row % TILE_H) * DILATION_H;
        for (int j = INPUTS_W - TILE_W; j < INPUTS_W; j++)
            for (int c = 0; c < IN_CHANNELS; c += LINE_FLOATS)
                PREFETCH(input + input_index(tile.image, y * WIDTH + tile.x + j * DILATION_W, c));
    }
}

OUTLINED void work(int worker, CONVOLUTION_ARGUMENTS)
{
    global float *transformed = scratch + MATRIX_AT;
    for (Task task = no_task(); next_task(&task, worker, counters);) {
        if (task.new_block) {
            const Window window = open_window(task, input, zeros, scratch + WINDOW_AT);
            ROLLED for (int t = 0; t < task.count; t++)
                transform_input(window, task.first + t, transformed + t * MATRIX_PITCH);
        }
        ROLLED for (int product = 0; product < PRODUCTS; product++) {
            if (FETCHES_AHEAD) fetch_ahead(task, product, input, output);
            const Operands with =
                {weights + (task.panel * PRODUCTS + product) * PANEL_DEPTH * PANEL,
                 bias, scratch + product * SUMS_PITCH, output};
            multiply_block(transformed + product * PRODUCT_PITCH, with, task);
        }
        finish_block(scratch, task, bias, output, scratch + BAND_AT);
    }
}
