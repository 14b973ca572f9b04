// Multiplying a step from Ampere on: each warp issues its own `mma.sync`. It has the functions and
// defines of wgmma.cl, but the work is finished as soon as it is started.

#include "mma/step.cl"

#define MMA(types)                                                                                 \
    asm("mma.sync.aligned." types ".f32 "                                                          \
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                          \
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                               \
        : "r"(top[0]), "r"(bottom[0]), "r"(top[1]), "r"(bottom[1]), "r"(w[0]), "r"(w[1]))

INLINE void multiply_piece(float *sums, const uint *top, const uint *bottom, const uint *w,
                           bool tf32)
{
    if (tf32) MMA("m16n8k8.row.col.f32.tf32.tf32");
    else if (TERMS == FP16) MMA("m16n8k16.row.col.f32.f16.f16");
    else MMA("m16n8k16.row.col.f32.bf16.bf16");
}

INLINE void start_multiplying(float sums[BANDS][TILE_N / 2], uint words[2 * BANDS][2 * PIECES],
                              uint stage)
{
    stage += get_local_id(0) % 32 * 16;
    UNROLL for (int piece = 0; piece < PIECES; piece++)
        UNROLL for (int n = 0; n < TILE_N; n += 16) {
            uint w[4];
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                         : "r"(stage + piece * PIECE_BYTES + n * 32));
            UNROLL for (int band = 0; band < BANDS; band++)
                UNROLL for (int eight = 0; eight < 2; eight++)
                    multiply_piece(sums[band] + n / 2 + 4 * eight, words[2 * band] + 2 * piece,
                                   words[2 * band + 1] + 2 * piece, w + 2 * eight,
                                   takes_tf32(piece));
        }
}

INLINE void finish_earlier(void) {}
INLINE void finish_multiplying(float sums[BANDS][TILE_N / 2]) {}
