// im2col on a CPU: gather a block's patches into a matrix, and multiply it by every panel.
//
// weights: [panel][tap][input channel][PANEL]. A worker's scratch: the sums, at WINDOW_AT the
// window, and at MATRIX_AT the patches, as [pixel][tap][input channel]. RUN_TAPS neighbouring taps
// follow each other in the window. The other defines are those of the included files.

#include "cpu/window.cl"
#include "cpu/matrix.cl"
#define FINISHES 1
#include "cpu/gemm.cl"

// Each copy may write past its run, where the next one then begins.
INLINE void gather_patches(Window window, Task task, global float *patches)
{
    for (int m = 0; m < task.count; m++) {
        const Origin origin = origin_of(window, task.first + m);
        for (int i = 0; i < KERNEL_H; i++)
            for (int j = 0; j < KERNEL_W; j += RUN_TAPS) {
                global const float *from = pixel_at(window, origin, i, j);
                global float *to = patches + m * MATRIX_PITCH + (i * KERNEL_W + j) * IN_CHANNELS;
                for (int c = 0; c < RUN_TAPS * IN_CHANNELS; c += VECTOR_WIDTH)
                    store(load(from + c), to + c);
            }
    }
}

OUTLINED void work(int worker, CONVOLUTION_ARGUMENTS)
{
    global float *patches = scratch + MATRIX_AT;
    for (Task task = no_task(); next_task(&task, worker, counters);) {
        if (task.new_block)
            gather_patches(open_window(task, input, zeros, scratch + WINDOW_AT), task, patches);
        const Operands with = {weights + task.panel * PANEL_DEPTH * PANEL, bias, scratch, output};
        multiply_block(patches, with, task);
    }
}
