// The helpers of team.cl, one in each work-group. When one has seen no job for `patience` ticks of
// the processor's clock, it ends the shift for all.

#include "cpu/team.cl"

kernel void assist(ulong mailbox, uint shift, uint patience)
{
    Mailbox *box = (Mailbox *)mailbox;
    const int worker = 1 + get_global_id(0);
    uint seen = 0;
    for (ulong busy = __builtin_readcyclecounter(); box->shift == shift; __builtin_ia32_pause()) {
        const uint round = box->round;
        if (round % 2 && round != seen) {
            atomic_inc(&box->inside);
            if (box->round == round && worker < box->workers)
                ((Job)box->job)(worker, (const ulong *)box->arguments);
            atomic_dec(&box->inside);
        }
        const ulong now = __builtin_readcyclecounter();
        if (round % 2 || round != seen) busy = now;
        if (now - busy > patience) atomic_cmpxchg(&box->shift, shift, shift + 1);
        seen = round;
    }
}
