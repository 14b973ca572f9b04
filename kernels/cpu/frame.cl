// The rectangle of the padded input that a task's block reads.
//
// Rows are numbered through the whole batch, IMAGE_ROWS to an image, so a block can span images.
// Only every ROW_STEP-th row and COLUMN_STEP-th column is read, and at most WINDOW_COLUMNS.

#include "cpu/tasks.cl"

typedef struct {
    int first_row, last_row, first_x, columns;
} Frame;

INLINE int row_number(Unit unit)
{
    return unit.image * IMAGE_ROWS + unit.y + PAD_TOP;
}

INLINE Frame frame_of(Task task)
{
    const Unit first = unit_at(task.first), last = unit_at(task.first + task.count - 1);
    const bool one_row = STRIP_UNITS == GRID_W && BLOCK_UNITS < GRID_W;
    const int last_x = last.x + (INPUTS_W - 1) * DILATION_W;
    const Frame frame = {row_number(first), row_number(last) + (INPUTS_H - 1) * DILATION_H,
                         one_row ? first.x : -PAD_LEFT,
                         one_row ? (last_x - first.x) / COLUMN_STEP + 1 : WINDOW_COLUMNS};
    return frame;
}

// Of so many columns, `step` apart from `x` on: the first in the image, and the first after it.
INLINE int2 columns_inside(int x, int step, int columns)
{
    const int start = MIN(MAX(CEIL_DIV(-x, step), 0), columns);
    return (int2)(start, MIN(MAX(CEIL_DIV(WIDTH - x, step), start), columns));
}
