// How the work is shared out. A work-item is a thread: there are WORKERS, in groups of one.
//
// The units of grid.cl are cut into strips of STRIP_UNITS (all of them, or one row of a wide
// image), and each strip into blocks of BLOCK_UNITS. The output channels of each of PANEL_GROUPS
// are cut into panels of PANEL. A task is one panel of one block.
//
// Each worker starts on its own run of tasks, and then helps the others with theirs, so a thread
// that wakes late delays nobody. `counters` has a cache line for each worker and one more; it is
// zero between launches. The workers' parts of `scratch` start WORKER_PITCH floats apart.
//
// With TEAM the launch has one work-item, and the other workers are the helpers of team.cl.

#include "cpu/simd.cl"
#include "shared/grid.cl"

#define PANEL_GROUP_OUT (OUT_CHANNELS / PANEL_GROUPS)
#define GROUP_PANELS CEIL_DIV(PANEL_GROUP_OUT, PANEL)
#define PANELS (PANEL_GROUPS * GROUP_PANELS)
#define STRIP_BLOCKS CEIL_DIV(STRIP_UNITS, BLOCK_UNITS)
#define TASKS (UNITS / STRIP_UNITS * STRIP_BLOCKS * PANELS)

#define CONVOLUTION_ARGUMENTS                                                                  \
    global const stored *restrict input, global const float *restrict weights,                 \
    global const stored *restrict bias, global stored *restrict output, global float *scratch, \
    global const float *restrict zeros, volatile global int *counters

// Each algorithm defines this. PoCL compiles a kernel three times over, but a function only once.
OUTLINED void work(int worker, CONVOLUTION_ARGUMENTS);

INLINE void clear_counters(volatile global int *counters)
{
    for (int i = 0; i <= WORKERS; i++) counters[i * LINE_FLOATS] = 0;
}

#if TEAM
#include "cpu/team.cl"

// PoCL keeps only the functions that are called, so this one must not be inlined.
OUTLINED void job(int worker, const ulong *at)
{
    work(worker, (global void *)at[0], (global void *)at[1], (global void *)at[2],
         (global void *)at[3], (global float *)at[4] + (size_t)worker * WORKER_PITCH,
         (global void *)at[5], (global void *)at[6]);
}

kernel void convolve(CONVOLUTION_ARGUMENTS, ulong mailbox)
{
    const ulong addresses[] = {(ulong)input,   (ulong)weights, (ulong)bias,    (ulong)output,
                               (ulong)scratch, (ulong)zeros,   (ulong)counters};
    offer_job((Mailbox *)mailbox, WORKERS, (ulong)&job, addresses);
    job(0, addresses);
    withdraw_job((Mailbox *)mailbox);
    clear_counters(counters);
}
#else
kernel void convolve(CONVOLUTION_ARGUMENTS)
{
    const size_t worker = get_global_id(0);
    work(worker, input, weights, bias, output, scratch + worker * WORKER_PITCH, zeros, counters);
    if (atomic_inc(counters + WORKERS * LINE_FLOATS) == WORKERS - 1) clear_counters(counters);
}
#endif

typedef struct {
    int first, count;       // the block's units
    bool new_block;         // whether this worker's last task had another
    int panel;
    int channel, channels;  // the panel's first output channel, and how many it has
    int in_channel;         // the first input channel of its group
    int helped;             // the workers whose tasks are all taken
} Task;

INLINE Task no_task(void)
{
    const Task task = {-1, 0, false, 0, 0, 0, 0, 0};
    return task;
}

INLINE void describe(Task *task, uint index)
{
    const uint block = index / PANELS, in_strip = block % STRIP_BLOCKS * BLOCK_UNITS;
    const int first = block / STRIP_BLOCKS * STRIP_UNITS + in_strip;
    task->new_block = first != task->first;
    task->first = first;
    task->count = MIN(BLOCK_UNITS, STRIP_UNITS - in_strip);

    const uint panel = index % PANELS, group = panel / GROUP_PANELS;
    const int in_group = panel % GROUP_PANELS * PANEL;
    task->panel = panel;
    task->channel = group * PANEL_GROUP_OUT + in_group;
    task->channels = PANEL_GROUP_OUT % PANEL ? MIN(PANEL, PANEL_GROUP_OUT - in_group) : PANEL;
    task->in_channel = group * GROUP_IN;
}

INLINE bool next_task(Task *task, int worker, volatile global int *counters)
{
    for (; task->helped < WORKERS; task->helped++) {
        const long owner = (worker + task->helped) % WORKERS;
        const int index = owner * TASKS / WORKERS + atomic_inc(counters + owner * LINE_FLOATS);
        if (index < (owner + 1) * TASKS / WORKERS) {
            describe(task, index);
            return true;
        }
    }
    return false;
}
