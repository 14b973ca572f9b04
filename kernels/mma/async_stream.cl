// Streaming the weights through local memory from Ampere on: all work-items copy with `cp.async`,
// and meet at one barrier a step. It has the functions and defines of bulk_stream.cl; STAGES is at
// least 2.

#include "mma/step.cl"
#include "mma/turns.cl"

#define LOCAL_BYTES (STAGES * STEP_BYTES)

INLINE void request(uint stages, global const uchar *weights, uint turn)
{
    const int offset = weights_of_turn(turn);
    UNROLL for (uint i = 0, at = 16 * get_local_id(0); i < CEIL_DIV(STEP_BYTES, 512 * WARPS);
                i++, at += 512 * WARPS)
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
