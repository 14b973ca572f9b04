// The 1-D Winograd transforms of the input and the output, for every tile and device.
//
// Defines, each for H and W: INPUTS_*, PRODUCTS_* and TILE_*, the lengths along the way; and the
// matrices, row by row. Each transform comes as two sparse factors, one of which only adds and
// subtracts the terms of opposite points. Zeros and ones cost nothing once the loops are unrolled.

#include "shared/vector.cl"

#define PRODUCTS (PRODUCTS_H * PRODUCTS_W)

constant float input_terms_h[] = INPUT_TERMS_H, input_terms_w[] = INPUT_TERMS_W;
constant float input_pairs_h[] = INPUT_PAIRS_H, input_pairs_w[] = INPUT_PAIRS_W;
constant float output_pairs_h[] = OUTPUT_PAIRS_H, output_pairs_w[] = OUTPUT_PAIRS_W;
constant float output_terms_h[] = OUTPUT_TERMS_H, output_terms_w[] = OUTPUT_TERMS_W;

#define DEFINE_PRODUCT(matrix, rows, columns)                            \
    INLINE void times_##matrix(const vec *in, vec *out)                  \
    {                                                                    \
        UNROLL for (int i = 0; i < rows; i++) {                          \
            vec sum = -0.0f; /* adding to it is no operation */          \
            UNROLL for (int j = 0; j < columns; j++)                     \
                if (matrix[i * columns + j] == 1.0f) sum += in[j];       \
            UNROLL for (int j = 0; j < columns; j++) {                   \
                const float factor = matrix[i * columns + j];            \
                if (factor != 0.0f && factor != 1.0f) sum += factor * in[j]; \
            }                                                            \
            out[i] = sum;                                                \
        }                                                                \
    }

#define DEFINE_TRANSFORM(name, first, second, inputs, products, outputs) \
    DEFINE_PRODUCT(first, products, inputs)                              \
    DEFINE_PRODUCT(second, outputs, products)                            \
    INLINE void name(const vec *in, vec *out)                            \
    {                                                                    \
        vec between[products];                                           \
        times_##first(in, between);                                      \
        times_##second(between, out);                                    \
    }

DEFINE_TRANSFORM(input_down, input_terms_h, input_pairs_h, INPUTS_H, PRODUCTS_H, PRODUCTS_H)
DEFINE_TRANSFORM(input_across, input_terms_w, input_pairs_w, INPUTS_W, PRODUCTS_W, PRODUCTS_W)
DEFINE_TRANSFORM(output_down, output_pairs_h, output_terms_h, PRODUCTS_H, PRODUCTS_H, TILE_H)
DEFINE_TRANSFORM(output_across, output_pairs_w, output_terms_w, PRODUCTS_W, PRODUCTS_W, TILE_W)
