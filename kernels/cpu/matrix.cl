// Rows for gemm.cl that lie in a matrix in scratch: MATRIX_PITCH apart, with IN_CHANNELS between a
// row's segments.

#include "shared/vector.cl"

typedef global const float *Rows;
typedef global const float *Row;

INLINE Row row_of(Rows matrix, int index)
{
    return matrix + index * MATRIX_PITCH;
}

INLINE global const float *segment_of(Rows matrix, Row row, int segment)
{
    return row + segment * IN_CHANNELS;
}

INLINE bool is_padding(Rows matrix, global const float *segment)
{
    return false;
}
