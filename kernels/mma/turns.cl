// WORK_GROUPS stay resident, and take the SHARES in turn, each in SHARE_STEPS steps. A "turn" is
// one step of a work-group's, counted over all its shares.

#include "gpu/patches.cl"

// Which step of the weights this work-group multiplies in its `turn`, or -1 after its last.
INLINE int weights_of_turn(uint turn)
{
    const uint index = get_group_id(0) + turn / SHARE_STEPS * WORK_GROUPS;
    if (index >= SHARES) return -1;
    const Share share = share_at(index);
    return ((share.panel * SLICES + share.slice) * SPLIT + share.split) * SHARE_STEPS
        + turn % SHARE_STEPS;
}
