// The CPU's one GEMM core: a block of rows times a panel of packed weights.
//
// A register tile is TILE_M rows by TILE_VECTORS vectors of output channels. A row is SEGMENTS runs
// of SEGMENT_DEPTH floats, wherever the includer says that they lie. The includer defines the types
// Rows and Row, and the functions row_of, segment_of and is_padding, as matrix.cl does.
//
// Segments are cut into chunks of CHUNK_DEPTH. A pass takes the whole block through PASS_CHUNKS of
// them, whose weights stay in cache meanwhile, and prefetches the weights of the next pass.
// Between passes the sums rest in scratch, as [row][PANEL].
//
// With LANEWISE, groups are narrower than a vector, and panels run across them. Each lane then
// reads the channels of its own group, in place of one value for all lanes.
//
// With FINISHES the last pass applies the epilogue, and in NHWC stores straight to the output.

#include "cpu/groups.cl"
#include "cpu/output.cl"

#define SEGMENT_CHUNKS CEIL_DIV(SEGMENT_DEPTH, CHUNK_DEPTH)
#define CHUNKS (SEGMENTS * SEGMENT_CHUNKS)
#define PANEL_DEPTH (SEGMENTS * SEGMENT_DEPTH)
#define PASS_DEPTH MIN(PANEL_DEPTH, PASS_CHUNKS * CHUNK_DEPTH)
// Only a strip's last tile is short.
#define LAST_TILE_M (STRIP_UNITS % TILE_M)
#define STORES_TILES (FINISHES && NHWC)
// A block's tiles share the prefetching: each covers this many floats for a step in depth.
#define PREFETCH_FLOATS CEIL_DIV(PANEL, MAX(1, MIN(BLOCK_UNITS, STRIP_UNITS) / TILE_M))

// Unrolled, a tile that fills the registers makes the compiler spill.
#if TILE_M * TILE_VECTORS > 16
#define UNROLL_DEPTH ROLLED
#else
#define UNROLL_DEPTH _Pragma("unroll 2")
#endif

typedef struct {
    global const float *weights;  // the panel's: [PANEL_DEPTH][PANEL]
    global const stored *bias;
    global float *sums;
    global stored *output;
} Operands;

INLINE void multiply_step(vec sums[TILE_M][TILE_VECTORS], int height, global const float **rows,
                          int channel, int d, global const float *weights)
{
    vec w[TILE_VECTORS];
    UNROLL for (int v = 0; v < TILE_VECTORS; v++)
        w[v] = load(weights + d * PANEL + v * VECTOR_WIDTH);
    UNROLL for (int m = 0; m < TILE_M; m++) {
        if (m >= height) continue;
        UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
#if LANEWISE
            sums[m][v] += inputs_of_groups(rows[m], channel + v * VECTOR_WIDTH, d) * w[v];
#else
            sums[m][v] += rows[m][d] * w[v];
#endif
        }
    }
}

INLINE void multiply_chunk(vec sums[TILE_M][TILE_VECTORS], int height, global const float **rows,
                           int channel, int depth, global const float *weights,
                           global const float *upcoming)
{
#if LANEWISE
    UNROLL for (int d = 0; d < SEGMENT_DEPTH; d++)
        multiply_step(sums, height, rows, channel, d, weights);
#else
    UNROLL_DEPTH for (int d = 0; d < depth; d++) {
        if (PREFETCHES)
            UNROLL for (int i = 0; i < PREFETCH_FLOATS; i += LINE_FLOATS)
                PREFETCH(upcoming + d * PREFETCH_FLOATS + i);
        multiply_step(sums, height, rows, channel, d, weights);
    }
#endif
}

INLINE int depth_before(uint chunk)
{
    return chunk / SEGMENT_CHUNKS * SEGMENT_DEPTH + chunk % SEGMENT_CHUNKS * CHUNK_DEPTH;
}

// One pass over the rows from `top` on. `height` is a constant.
INLINE void multiply_tile(Rows source, Operands with, Task task, int top, int height,
                          int first_chunk)
{
    const int end_chunk = MIN(first_chunk + PASS_CHUNKS, CHUNKS);
    vec sums[TILE_M][TILE_VECTORS];
    Row row[TILE_M];
    UNROLL for (int m = 0; m < TILE_M; m++) {
        if (m < height) row[m] = row_of(source, top + m);
        UNROLL for (int v = 0; v < TILE_VECTORS; v++) sums[m][v] = 0.0f;
    }

    global const float *upcoming = with.weights + depth_before(end_chunk) * PANEL
                                   + top / TILE_M * (PASS_DEPTH * PREFETCH_FLOATS);
    ROLLED for (uint chunk = first_chunk; chunk < end_chunk; chunk++) {
        const int start = chunk % SEGMENT_CHUNKS * CHUNK_DEPTH;
        const int depth = SEGMENT_DEPTH % CHUNK_DEPTH ? MIN(CHUNK_DEPTH, SEGMENT_DEPTH - start)
                                                      : CHUNK_DEPTH;
        global const float *rows[TILE_M];
        bool all_padding = true;
        UNROLL for (int m = 0; m < TILE_M; m++) {
            if (m >= height) continue;
            global const float *segment = segment_of(source, row[m], chunk / SEGMENT_CHUNKS);
            all_padding &= is_padding(source, segment);
            rows[m] = segment + task.in_channel + start;
        }
        if (all_padding) continue;
        multiply_chunk(sums, height, rows, task.channel, depth,
                       with.weights + depth_before(chunk) * PANEL, upcoming);
        upcoming += depth * PREFETCH_FLOATS;
    }

#define EACH_SUM                                   \
    UNROLL for (int m = 0; m < TILE_M; m++)        \
        UNROLL for (int v = 0, c = 0; v < TILE_VECTORS; v++, c += VECTOR_WIDTH) if (m < height)
    global float *resting = with.sums + top * PANEL;
    const bool finishes = FINISHES && end_chunk == CHUNKS;
    if (first_chunk > 0) EACH_SUM sums[m][v] += load(resting + m * PANEL + c);
    if (finishes)
        EACH_SUM sums[m][v] = epilogue(sums[m][v], load_stored(with.bias + task.channel + c));
    if (STORES_TILES && finishes) {
        EACH_SUM if (c < task.channels)
            store_channels(sums[m][v], task.channels - c, with.output, 0, task.first + top + m,
                           task.channel + c);
    } else {
        EACH_SUM store(sums[m][v], resting + m * PANEL + c);
    }
}

// A function of its own: inlined, it loses registers to its callers' constants, and spills.
OUTLINED void multiply_block(Rows source, Operands with, Task task)
{
    ROLLED for (int chunk = 0; chunk < CHUNKS; chunk += PASS_CHUNKS) {
        int top = 0;
        ROLLED for (; top + TILE_M <= task.count; top += TILE_M)
            multiply_tile(source, with, task, top, TILE_M, chunk);
        if (LAST_TILE_M && top < task.count)
            multiply_tile(source, with, task, top, LAST_TILE_M, chunk);
    }
    if (FINISHES && !STORES_TILES) store_block(with.sums, with.output, task);
}
