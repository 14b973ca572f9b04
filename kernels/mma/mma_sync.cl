// Multiplying a step from Ampere on: each warp issues its own `mma.sync`. All work-items copy the
// weights into local memory with `cp.async`, and meet at one barrier a step.
//
// The same functions as wgmma.cl. Defines: STAGES, at least 2; BANDS and WARPS as in gemm.cl.

#include "mma/terms.cl"

#define LOCAL_BYTES (STAGES * STEP_BYTES)

#define MMA(types)                                                                                 \
    asm("mma.sync.aligned." types ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                               \
        : "r"(top[0]), "r"(bottom[0]), "r"(top[1]), "r"(bottom[1]), "r"(w[0]), "r"(w[1]))

INLINE void multiply_piece(float *sums, const uint *top, const uint *bottom, const uint *w, bool tf32)
{
    if (tf32) MMA("m16n8k8.row.col.f32.tf32.tf32");
    else if (TERMS == FP16) MMA("m16n8k16.row.col.f32.f16.f16");
    else MMA("m16n8k16.row.col.f32.bf16.bf16");
}

INLINE void start_multiplying(float sums[BANDS][TILE_N / 2], uint words[2 * BANDS][2 * PIECES], uint stage)
{
    stage += get_local_id(0) % 32 * 16;
    UNROLL for (int piece = 0; piece < PIECES; piece++)
        UNROLL for (int n = 0; n < TILE_N; n += 16) {
            uint w[4];
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                         : "r"(stage + piece * PIECE_BYTES + n * 32));
            UNROLL for (int i = 0; i < INSTRUCTIONS; i++)
                UNROLL for (int j = 0; j < 2 * BANDS; j++) {
                    const int band = j / 2, eight = j % 2;
                    if (weights_piece(i) == piece)
                        multiply_piece(sums[band] + n / 2 + 4 * eight, words[2 * band] + 2 * input_piece(i),
                                       words[2 * band + 1] + 2 * input_piece(i), w + 2 * eight, takes_tf32(i));
                }
        }
}

INLINE void finish_multiplying(float sums[BANDS][TILE_N / 2]) {}

INLINE void request(uint stages, global const uchar *weights, uint turn)
{
    const int offset = weights_of_turn(turn);
    UNROLL for (uint i = 0, at = 16 * get_local_id(0); i < CEIL_DIV(STEP_BYTES, 512 * WARPS); i++, at += 512 * WARPS)
        if (offset >= 0 && at < STEP_BYTES)
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                         :: "r"(stages + turn % STAGES * STEP_BYTES + at),
                            "l"(weights + (size_t)offset * STEP_BYTES + at) : "memory");
    asm volatile("cp.async.commit_group;" ::: "memory");
}

INLINE void open_stream(uint stages, global const uchar *weights)
{
    for (uint turn = 0; turn < STAGES - 1; turn++) request(stages, weights, turn);
}

INLINE void await_weights(uint stages, global const uchar *weights, uint turn)
{
    asm volatile("cp.async.wait_group %0;" :: "n"(STAGES - 2) : "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
    request(stages, weights, turn + STAGES - 1);
}

INLINE void release_weights(uint stages, global const uchar *weights, uint turn) {}
