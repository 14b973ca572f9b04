// Direct convolution on a CPU: the GEMM core reads each tap's pixels where they lie in the window.
//
// A segment is one tap, or a whole row of the kernel if its taps follow each other in memory.
// weights: [panel][tap][input channel][PANEL]. A worker's scratch: the sums, and at WINDOW_AT the
// window. The defines are those of the included files.

#include "cpu/window.cl"

typedef struct {
    Window window;
    int first;
} Rows;
typedef Origin Row;

INLINE Row row_of(Rows rows, int index)
{
    return origin_of(rows.window, rows.first + index);
}

INLINE global const float *segment_of(Rows rows, Row row, uint segment)
{
    const uint per_row = SEGMENTS / KERNEL_H;
    return pixel_at(rows.window, row, segment / per_row, segment % per_row);
}

INLINE bool is_padding(Rows rows, global const float *segment)
{
    return IN_PLACE && PADDED && segment == rows.window.zeros;
}

#define FINISHES 1
#include "cpu/gemm.cl"

OUTLINED void work(int worker, CONVOLUTION_ARGUMENTS)
{
    Rows rows;
    for (Task task = no_task(); next_task(&task, worker, counters);) {
        if (task.new_block) rows.window = open_window(task, input, zeros, scratch + WINDOW_AT);
        rows.first = task.first;
        const Operands with = {weights + task.panel * PANEL_DEPTH * PANEL, bias, scratch, output};
        multiply_block(rows, with, task);
    }
}
