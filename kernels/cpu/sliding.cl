// Direct convolution on a CPU for LANEWISE layers, such as depthwise ones. With so little depth,
// the GEMM core would load an input for every multiplication. Here a unit is a run of TILE_W outputs
// along a row, and each input that is loaded serves all its taps.
//
// weights: [panel][tap][input channel of the group][PANEL]. A worker's scratch: at WINDOW_AT the
// window, and at BAND_AT the band.
// Defines: STEP_TAPS, the taps whose weights are held in registers, which divides KERNEL_W;
// TAP_STRIDE, the inputs between a run's outputs; and those of the included files.

#include "cpu/band.cl"
#include "cpu/window.cl"

#define SPAN ((TILE_W - 1) * TAP_STRIDE + STEP_TAPS)

// Adds STEP_TAPS taps from (i, first) on.
INLINE void slide(vec *sums, Window window, Origin origin, int i, int first, int channel,
                  global const float *weights)
{
    ROLLED for (int d = 0; d < GROUP_IN; d++) {
        vec w[STEP_TAPS];
        UNROLL for (int j = 0; j < STEP_TAPS; j++)
            w[j] = load(weights + ((i * KERNEL_W + first + j) * GROUP_IN + d) * PANEL);
        UNROLL for (int at = 0; at < SPAN; at++) {
            const vec x = channel_of_group(load(pixel_at(window, origin, i, first + at) + channel), d);
            UNROLL for (int j = 0; j < STEP_TAPS; j++)
                if (at >= j && (at - j) % TAP_STRIDE == 0 && (at - j) / TAP_STRIDE < TILE_W)
                    sums[(at - j) / TAP_STRIDE] += x * w[j];
        }
    }
}

INLINE void convolve_run(Window window, int index, Task task, global const float *weights,
                         global const stored *bias, global stored *output, global float *band)
{
    const Origin origin = origin_of(window, index);
    ROLLED for (int c = 0; c < task.channels; c += VECTOR_WIDTH) {
        vec sums[TILE_W];
        UNROLL for (int m = 0; m < TILE_W; m++) sums[m] = 0.0f;
        ROLLED for (int i = 0; i < KERNEL_H; i++) {
            if ((uint)(origin.y + i * DILATION_H) >= HEIGHT) continue;
            ROLLED for (int first = 0; first < KERNEL_W; first += STEP_TAPS)
                slide(sums, window, origin, i, first, task.channel + c, weights + c);
        }
        finish_row(sums, unit_at(index), 0, task, c, bias, output, band);
    }
}

OUTLINED void work(int worker, CONVOLUTION_ARGUMENTS)
{
    Window window;
    for (Task task = no_task(); next_task(&task, worker, counters);) {
        if (task.new_block) window = open_window(task, input, zeros, scratch + WINDOW_AT);
        for (int done = 0, count; done < task.count; done += count) {
            count = units_in_row(task, done);
            ROLLED for (int t = 0; t < count; t++)
                convolve_run(window, task.first + done + t, task, weights + task.panel * TAPS * GROUP_IN * PANEL,
                             bias, output, scratch + BAND_AT + t * TILE_W * PANEL);
            store_band(scratch + BAND_AT, task.first + done, count, task, output);
        }
    }
}
