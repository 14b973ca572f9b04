// Direct convolution on a CPU where the GEMM core would be slow or mostly empty. A unit is a run of
// TILE_W outputs along a row, and each vector of input channels that is loaded serves all its taps.
//
// With LANEWISE (depthwise layers and narrow groups) a lane is an output channel, and the weights
// are [panel][tap][input channel of the group][PANEL]. Otherwise there are only a few output
// channels: each is summed in all lanes, which are added at the end, and the weights are
// [output channel][tap][input channel].
//
// A worker's scratch: at WINDOW_AT the window, and at BAND_AT the band.
// Defines: STEP_TAPS, the taps whose weights are held in registers; TAP_STRIDE, the inputs between
// a run's outputs; and those of the included files.

#include "cpu/band.cl"
#include "cpu/groups.cl"
#include "cpu/window.cl"

#define SPAN ((TILE_W - 1) * TAP_STRIDE + STEP_TAPS)
#define TAP_PITCH (LANEWISE ? GROUP_IN * PANEL : IN_CHANNELS)

// Adds `taps` taps, a constant, from (i, first) on.
INLINE void slide(vec *sums, Window window, Origin origin, int i, int first, int taps, int channel,
                  global const float *weights)
{
    ROLLED for (int d = 0; d < (LANEWISE ? GROUP_IN : 1); d++) {
        vec w[STEP_TAPS];
        UNROLL for (int j = 0; j < STEP_TAPS; j++)
            if (j < taps) w[j] = load(weights + (i * KERNEL_W + first + j) * TAP_PITCH + d * PANEL);
        UNROLL for (int at = 0; at < SPAN; at++) {
            global const float *pixel = pixel_at(window, origin, i, first + at);
            const vec x = LANEWISE ? inputs_of_groups(pixel, channel, d) : load(pixel + channel);
            UNROLL for (int j = 0; j < STEP_TAPS; j++) {
                const int m = (at - j) / TAP_STRIDE;
                if (j < taps && at >= j && (at - j) % TAP_STRIDE == 0 && m < TILE_W)
                    sums[m] += x * w[j];
            }
        }
    }
}

// The sums over all taps, and over `channels` input channels from `channel` on. With LANEWISE these
// are one vector of output channels.
INLINE void sum_run(vec *sums, Window window, Origin origin, int channel, int channels,
                    global const float *weights)
{
    const int rest = KERNEL_W % STEP_TAPS;
    UNROLL for (int m = 0; m < TILE_W; m++) sums[m] = 0.0f;
    ROLLED for (int i = 0; i < KERNEL_H; i++) {
        if ((uint)(origin.y + i * DILATION_H) >= HEIGHT) continue;
        ROLLED for (int c = 0; c < channels; c += VECTOR_WIDTH) {
            ROLLED for (int first = 0; first < KERNEL_W - rest; first += STEP_TAPS)
                slide(sums, window, origin, i, first, STEP_TAPS, channel + c, weights + c);
            if (rest)
                slide(sums, window, origin, i, KERNEL_W - rest, rest, channel + c, weights + c);
        }
    }
}

INLINE void convolve_run(Window window, int index, Task task, global const float *weights,
                         global const stored *bias, global stored *output, global float *band)
{
    const Origin origin = origin_of(window, index);
    vec sums[TILE_W];
#if LANEWISE
    weights += task.panel * TAPS * TAP_PITCH;
    ROLLED for (int c = 0; c < task.channels; c += VECTOR_WIDTH) {
        sum_run(sums, window, origin, task.channel + c, VECTOR_WIDTH, weights + c);
        finish_row(sums, unit_at(index), 0, task, c, bias, output, band);
    }
#else
    Lanes totals[TILE_W] = {{0.0f}};
    ROLLED for (int k = 0; k < OUT_CHANNELS; k++) {
        sum_run(sums, window, origin, 0, IN_CHANNELS, weights + k * TAPS * TAP_PITCH);
        UNROLL for (int m = 0; m < TILE_W; m++) totals[m].lane[k] = sum_of_lanes(sums[m]);
    }
    UNROLL for (int m = 0; m < TILE_W; m++) sums[m] = totals[m].all;
    finish_row(sums, unit_at(index), 0, task, 0, bias, output, band);
#endif
}

OUTLINED void work(int worker, CONVOLUTION_ARGUMENTS)
{
    global float *band = scratch + BAND_AT;
    Window window;
    for (Task task = no_task(); next_task(&task, worker, counters);) {
        if (task.new_block) window = open_window(task, input, zeros, scratch + WINDOW_AT);
        for (int done = 0, count; done < task.count; done += count) {
            count = units_in_row(task, done);
            ROLLED for (int t = 0; t < count; t++)
                convolve_run(window, task.first + done + t, task, weights, bias, output,
                             band + t * TILE_W * PANEL);
            store_band(band, task.first + done, count, task, output);
        }
    }
}
