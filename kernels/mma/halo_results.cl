// Finishing and storing the sums of direct.cl, in which rows are channels and columns are pixels.

#include "gpu/output.cl"
#include "mma/halo.cl"

// A lane's two rows are neighbouring channels.
INLINE int channel_of_row(uint row)
{
    return row / 16 * 16 + row % 8 * 2 + row % 16 / 8;
}

// `n` is the lane's first channel, from the share's first.
INLINE void store_tile(const float *sums, Results to, Share share, Unit tile, int n)
{
    const float bias[] = {bias_of(to, share, n), bias_of(to, share, n + 1)};
    const int rows = MIN(TILE_H, CEIL_DIV(OUT_HEIGHT - tile.out_y, INTERLEAVE_H));
    const int width = MIN(TILE_W, CEIL_DIV(OUT_WIDTH - tile.out_x, INTERLEAVE_W));
    const int corner = tile.out_y * OUT_WIDTH + tile.out_x, first = get_local_id(0) % 4 * 2;
    global stored *output = to.output + output_index(tile.image, corner + first * INTERLEAVE_W, 0);
    UNROLL for (int run = 0; run < COLUMNS / 8; run++) {
        // PITCH is even, so a lane's two pixels are in one row.
        const int start = run * RUN_PITCH % PITCH;
        const bool wraps = RUN_PITCH != PITCH && start + 8 > PITCH && start + first >= PITCH;
        const int y = run * RUN_PITCH / PITCH + wraps, x = start - wraps * PITCH;
        const bool whole_rows = OUT_HEIGHT % (TILE_H * INTERLEAVE_H) == 0;
        const bool whole_columns = OUT_WIDTH % (TILE_W * INTERLEAVE_W) == 0;
        const int count = (whole_columns ? TILE_W : width) - x - first;
        if (y >= (whole_rows ? TILE_H : rows)) continue;
        const int pixel = y * INTERLEAVE_H * OUT_WIDTH + x * INTERLEAVE_W;
        float values[2][2];
        UNROLL for (int i = 0; i < 4; i++)
            values[i / 2][i % 2] = epilogue_one(sums[4 * run + i], bias[i / 2]);
#define AT(r, e) (output + output_index(0, pixel + (e) * INTERLEAVE_W, share.channel + n + (r)))
        UNROLL for (int i = 0; i < 2; i++) {
            if (NCHW && INTERLEAVE_W == 1 && (OUT_WIDTH | TILE_W) % 2 == 0) {
                if (count > 0 && is_result(share, 0, n + i))
                    STORE_ALIGNED(2, (float2)(values[i][0], values[i][1]), AT(i, 0));
            } else if (OUTPUTS_IN_VECTORS(2) && OUT_CHANNELS % MAX(LANES, 1) == 0) {
                if (i < count && is_result(share, 0, n))
                    STORE_ALIGNED(2, (float2)(values[0][i], values[1][i]), AT(0, i));
            } else {
                UNROLL for (int r = 0; r < 2; r++)
                    if (i < count && is_result(share, 0, n + r)) {
                        STORE_ONE(values[r][i], AT(r, i));
                        if (share.channel + n + r == OUT_CHANNELS - 1)
                            fill_last_block(output, 0, pixel + i * INTERLEAVE_W);
                    }
            }
        }
    }
}
