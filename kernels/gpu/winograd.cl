// Winograd's transforms on a GPU, before and after a GEMM with one slice for each product.
//
// Between them the data is float32: [product][channel][UNIT_PITCH] for NCHW, and otherwise
// [product][UNIT_PITCH][channel]. Defines: UNIT_PITCH, at least the number of tiles;
// VECTOR_WIDTH 1; and those of the included files.

#include "gpu/elementwise.cl"
#include "shared/transforms.cl"

INLINE int product_index(int i, int j, Item item, int channels)
{
    const int within = NCHW ? item.channel * UNIT_PITCH + item.unit
                            : item.unit * channels + item.channel;
    return (i * PRODUCTS_W + j) * UNIT_PITCH * channels + within;
}

kernel void transform_input(global const stored *restrict input, global float *restrict transformed)
{
    const Item item = this_item(IN_CHANNELS);
    if (!item.exists) return;
    const Unit tile = unit_at(item.unit);
    float between[PRODUCTS_H][INPUTS_W];
    UNROLL for (int j = 0; j < INPUTS_W; j++) {
        float column[INPUTS_H], result[PRODUCTS_H];
        UNROLL for (int i = 0; i < INPUTS_H; i++)
            column[i] = input_of(input, tile, i, j, item.channel);
        input_down(column, result);
        UNROLL for (int i = 0; i < PRODUCTS_H; i++) between[i][j] = result[i];
    }
    UNROLL for (int i = 0; i < PRODUCTS_H; i++) {
        float result[PRODUCTS_W];
        input_across(between[i], result);
        UNROLL for (int j = 0; j < PRODUCTS_W; j++)
            transformed[product_index(i, j, item, IN_CHANNELS)] = result[j];
    }
}

kernel void transform_output(global const float *restrict sums, global const stored *restrict bias,
                             global stored *restrict output)
{
    const Item item = this_item(OUT_CHANNELS);
    if (!item.exists) return;
    const Unit tile = unit_at(item.unit);
    float between[TILE_H][PRODUCTS_W];
    UNROLL for (int j = 0; j < PRODUCTS_W; j++) {
        float column[PRODUCTS_H], result[TILE_H];
        UNROLL for (int i = 0; i < PRODUCTS_H; i++)
            column[i] = sums[product_index(i, j, item, OUT_CHANNELS)];
        output_down(column, result);
        UNROLL for (int i = 0; i < TILE_H; i++) between[i][j] = result[i];
    }
    const float added = BIAS ? LOAD_ONE(bias + item.channel) : 0.0f;
    UNROLL for (int i = 0; i < TILE_H; i++) {
        float result[TILE_W];
        output_across(between[i], result);
#if NCHW && TILE_W == 4 && INTERLEAVE_W == 1 && OUT_WIDTH % 4 == 0
        const int y = tile.out_y + i * INTERLEAVE_H;
        UNROLL for (int j = 0; j < 4; j++) result[j] = epilogue_one(result[j], added);
        if (y < OUT_HEIGHT)
            STORE_ALIGNED(4, vload4(0, result),
                          output
                              + output_index(tile.image, y * OUT_WIDTH + tile.out_x, item.channel));
#else
        UNROLL for (int j = 0; j < TILE_W; j++)
            store_output(output, tile, i, j, item.channel, result[j], added);
#endif
    }
}
