// Streaming the weights through STAGES steps of local memory on Hopper, by the copy engine. No
// barrier joins the work-group, so one set of four warps prepares its inputs while another
// multiplies.
//
// Defines: STEP_BYTES; WARPS, the warps that multiply; KEEPS_WEIGHTS, 1 if all a work-group's
// shares have the same weights and these are exactly the STAGES, so that they come once; and those
// of turns.cl.

#include "mma/barriers.cl"
#include "mma/turns.cl"

// After the stages come 16 bytes for each: a barrier that says when it is full, and a count of the
// warps that are done with it.
#define LOCAL_BYTES (STAGES * (STEP_BYTES + 16))

INLINE uint barrier_of(uint stages, uint turn)
{
    return stages + STAGES * STEP_BYTES + turn % STAGES * 16;
}

INLINE void request(uint stages, global const uchar *weights, uint turn)
{
    const int offset = weights_of_turn(turn);
    if (offset < 0) return;
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;\n"
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%2], [%3], %1, [%0];"
                 :: "r"(barrier_of(stages, turn)), "r"(STEP_BYTES),
                    "r"(stages + turn % STAGES * STEP_BYTES),
                    "l"(weights + (size_t)offset * STEP_BYTES) : "memory");
}

INLINE void open_stream(uint stages, global const uchar *weights)
{
    const uint turn = get_local_id(0);
    if (turn < STAGES) {
        make_barrier(barrier_of(stages, turn), 1);
        asm volatile("st.shared.u32 [%0 + 8], 0;" :: "r"(barrier_of(stages, turn)) : "memory");
        publish();
        request(stages, weights, turn);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void await_weights(uint stages, global const uchar *weights, uint turn)
{
    await_phase(barrier_of(stages, turn), KEEPS_WEIGHTS ? 0 : turn / STAGES);
}

// The last warp to finish with a stage has it filled again.
INLINE void release_weights(uint stages, global const uchar *weights, uint turn)
{
    if (KEEPS_WEIGHTS) return;
    if (get_local_id(0) % 32 == 0) {
        uint earlier;
        asm volatile("atom.shared.inc.u32 %0, [%1 + 8], %2;"
                     : "=r"(earlier) : "r"(barrier_of(stages, turn)), "r"(WARPS - 1) : "memory");
        if (earlier == WARPS - 1) request(stages, weights, turn + STAGES);
    }
    asm volatile("bar.warp.sync 0xffffffff;");
}
