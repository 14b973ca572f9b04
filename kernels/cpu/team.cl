// A team of threads that stays awake between launches, as OpenMP's does. Waking PoCL's threads
// costs more than many a layer.
//
// A leader runs in the thread that launched it, and offers a job to the helpers that are in
// assist.cl just then. It never waits for one to arrive, so a job must get done by any number of
// workers. This needs clang, x86-64, and kernels that share the host's memory: see
// kbench/opencl/team.py.

#include "shared/vector.cl"

// PoCL does not list this extension of clang's, so it is declared first.
#pragma OPENCL EXTENSION __cl_clang_function_pointers : begin
#pragma OPENCL EXTENSION __cl_clang_function_pointers : end
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable

typedef void (*Job)(int worker, const ulong *arguments);

// Each part has a cache line. The host sees `shift`.
typedef volatile global struct {
    uint shift __attribute__((aligned(64)));  // helpers leave when it changes
    uint round __attribute__((aligned(64)));  // odd while a job is on offer
    int workers;
    ulong job, arguments;
    int inside __attribute__((aligned(64)));  // helpers that may be at work on it
} Mailbox;

// `job` is the address of a Job. The host lets one thread lead at a time.
INLINE void offer_job(Mailbox *box, int workers, ulong job, const ulong *arguments)
{
    box->workers = workers, box->job = job, box->arguments = (ulong)arguments;
    atomic_inc(&box->round);
}

// Returns when the last helper has left the job.
INLINE void withdraw_job(Mailbox *box)
{
    atomic_inc(&box->round);
    while (box->inside) __builtin_ia32_pause();
}
