// Hopper's barriers in local memory. Each completes a phase when so many have arrived, over and
// over, and anyone may wait for that without arriving.

#include "shared/vector.cl"

// Makes this work-item's writes to local memory visible to the copy engine and the tensor cores.
INLINE void publish(void)
{
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

INLINE void make_barrier(uint address, uint arrivals)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" :: "r"(address), "r"(arrivals)
                 : "memory");
}

INLINE void arrive(uint address)
{
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" :: "r"(address) : "memory");
}

// Phases count from 0. Phase -1 is complete from the start.
INLINE void await_phase(uint address, uint phase)
{
    asm volatile("{\n.reg .pred done;\nwaiting:\n"
                 "mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                 "@!done bra waiting;\n}" :: "r"(address), "r"(phase % 2) : "memory");
}
