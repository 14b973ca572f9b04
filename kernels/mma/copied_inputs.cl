// Loading a step of the patch matrix by way of local memory, with the functions of inputs.cl. Steps
// on their way take no registers, and a warp can wait for the oldest alone.
//
// Each warp copies its own rows, 8 lanes to a row, so no barrier is needed. Channels must be whole
// vectors of 16 bytes. Defines: COPY_BYTES, those of a warp's step.

#include "gpu/patches.cl"
#include "mma/step.cl"

#define LOADED_ROWS (2 * ROWS)
// Only taps read an input again, and so gain from the first-level cache.
#if TAPS > 1
#define COPY "cp.async.ca.shared.global"
#else
#define COPY "cp.async.cg.shared.global"
#endif

typedef uint Loaded;

INLINE uint loaded_row(int i)
{
    return 4 * i + get_local_id(0) % 32 / 8;
}

INLINE Origin loaded_origin(Share share, int i)
{
    return origin_at(share, get_local_id(0) / 32 * 8 * ROWS + loaded_row(i), 1);
}

INLINE void place_step(Loaded *loaded, uint address)
{
    *loaded = address;
}

// Every other lane's rows swap their halves, to fall into other banks.
INLINE uint address_of(Loaded step, uint row, uint vector)
{
    return step + 128 * row + 16 * (vector ^ row / ROWS % 2 * 4);
}

INLINE void load_step(Loaded *into, global const stored *input, const Origin *origins, int group,
                      int step, bool wanted)
{
    const uint vector = get_local_id(0) % 8;
    const Tap tap = tap_at(group, step, vector * 4 * PER_WORD);
    if (wanted) UNROLL for (int i = 0; i < LOADED_ROWS; i++) {
        const bool exists = is_input(origins[i], tap);
        asm volatile(COPY " [%0], [%1], 16, %2;"
                     :: "r"(address_of(*into, loaded_row(i), vector)),
                        "l"(input + (exists ? origins[i].offset + tap.offset : 0)),
                        "r"(exists ? 16 : 0) : "memory");
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
}

INLINE void words_of(const Loaded *loaded, uint words[ROWS][2 * PIECES])
{
    const uint lane = get_local_id(0) % 32;
    asm volatile("cp.async.wait_group %0;" :: "n"(LOOKAHEAD - 1) : "memory");
    sync_warp();
    UNROLL for (int row = 0; row < ROWS; row++) {
        uint w[8];
        UNROLL for (int i = 0; i < 8; i += 4)
            asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                         : "=r"(w[i]), "=r"(w[i + 1]), "=r"(w[i + 2]), "=r"(w[i + 3])
                         : "r"(address_of(*loaded, lane / 4 * ROWS + row, i + lane % 4))
                         : "memory");
        split_words(w, words[row], false);
    }
    sync_warp();
}
