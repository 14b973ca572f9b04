// Direct convolution on Hopper's tensor cores. A tile's inputs are brought into local memory once,
// and every tap multiplies them where they lie.
//
// WORK_GROUPS stay resident, and take the SHARES in turn. A share is TILE_M tiles by TILE_N
// channels, and each set of four warps sums 64 channels of one tile. One more set only loads: it
// takes the CHUNKS of input channels through HALOS buffers, as far ahead as these allow.
//
// An instruction takes two pieces of halo.cl, which may belong to different taps. A chunk's
// instructions are cut into steps of STEP_LENGTH, whose weights stream through local memory, or
// stay there.
// weights: [panel][chunk][step][instruction][TILE_N / 8][2 pieces][8 rows][16 bytes], from
// `split_weights`. Tensor cores truncate their sums, so these move into plain float32 totals every
// FLUSH_CHUNKS. The other defines are those of the included files.

#include "mma/halo_results.cl"
#include "mma/hopper.cl"

#define CHANNEL_SETS (TILE_N / 64)
#define WARPS (4 * TILE_M * CHANNEL_SETS)
#define CHUNK_LENGTH (CEIL_DIV(TAPS * CHUNK_PIECES, 2) * TERM_COUNT)
#define CHUNK_STEPS CEIL_DIV(CHUNK_LENGTH, STEP_LENGTH)
#define SHARE_STEPS (CHUNKS * CHUNK_STEPS)
#define STEP_BYTES (STEP_LENGTH * TILE_N * 32)
#define FLUSHES (CHUNKS > FLUSH_CHUNKS)

#include "mma/bulk_stream.cl"

// One half of an instruction's depth.
typedef struct {
    int tap, piece, slot;
    bool exists;
} Half;

INLINE Half half_at(uint index)
{
    const uint real = MIN(index, TAPS * CHUNK_PIECES - 1);
    const uint tap = real / CHUNK_PIECES, piece = real % CHUNK_PIECES;
    const Half found =
        {tap, piece, piece * PLANE + slot_of(tap / KERNEL_W, tap % KERNEL_W), index == real};
    return found;
}

// A descriptor only counts upwards, so the half that lies lower comes first.
INLINE Half half_of(uint instruction, bool second)
{
    const uint index = instruction / TERM_COUNT * 2;
    return half_at(index + (second != (half_at(index).slot > half_at(index + 1).slot)));
}

// After the halos come two barriers for each.
INLINE uint full_barrier(uint halos, uint turn)
{
    return halos + 16 * (HALOS * HALO_SLOTS + turn % HALOS);
}

INLINE uint free_barrier(uint halos, uint turn)
{
    return full_barrier(halos, turn) + 8;
}

INLINE void load_shares(local uint4 *memory, global const stored *input)
{
    const uint halos = (uint)(size_t)memory;
    uint turn = 0;
    ROLLED for (uint index = get_group_id(0); index < SHARES; index += WORK_GROUPS) {
        const Share share = share_at(index);
        ROLLED for (uint i = 0; i < CHUNKS * TILE_M; i++, turn++) {
            load_halo(memory + turn % HALOS * HALO_SLOTS, input,
                      unit_at(MIN(share.top + i % TILE_M, UNITS - 1)), share.group, i / TILE_M,
                      free_barrier(halos, turn), turn / HALOS - 1);
            publish();
            arrive(full_barrier(halos, turn));
        }
    }
}

// `halo` and `rows` count 16 bytes. `turn` is that of the chunk's first step.
INLINE void multiply_chunk(float *sums, uint halo, uint rows, uint stages,
                           global const uchar *weights, uint turn)
{
    PIN(sums, COLUMNS / 2);
    UNROLL for (int step = 0; step < CHUNK_STEPS; step++, turn++) {
        await_weights(stages, weights, turn);
        const uint stage = rows + turn % STAGES * (STEP_BYTES / 16);
        open_batch();
        UNROLL for (int i = 0, n = step * STEP_LENGTH; i < STEP_LENGTH; i++, n++) {
            const int first = half_of(n, false).slot, second = half_of(n, true).slot;
            const int term = n % TERM_COUNT;
            if (n < CHUNK_LENGTH)
                multiply_local(sums, descriptor(stage + i * 2 * TILE_N, 8, 16),
                               descriptor(halo + term * CHUNK_PIECES * PLANE + first,
                                          second - first, RUN_PITCH),
                               TERMS != FP16 && term == 0);
        }
        close_batch();
        if (step > 0) {
            finish_earlier();
            release_weights(stages, weights, turn - 1);
        }
    }
    finish_all();
    PIN(sums, COLUMNS / 2);
    release_weights(stages, weights, turn - 1);
}

INLINE void multiply_shares(uint set, uint halos, uint stages, global const uchar *weights,
                            Results results)
{
    const uint own_tile = set / CHANNEL_SETS, first_row = set % CHANNEL_SETS * 64;
    uint chunks = 0;
    ROLLED for (uint index = get_group_id(0); index < SHARES; index += WORK_GROUPS) {
        float sums[COLUMNS / 2], totals[COLUMNS / 2];
#define EACH_SUM UNROLL for (int i = 0; i < COLUMNS / 2; i++)
        EACH_SUM sums[i] = totals[i] = 0.0f;
        ROLLED for (int done = 1; done <= CHUNKS; done++, chunks++) {
            const uint turn = chunks * TILE_M + own_tile;
            await_phase(full_barrier(halos, turn), turn / HALOS);
            multiply_chunk(sums, halos / 16 + turn % HALOS * HALO_SLOTS,
                           stages / 16 + 2 * first_row, stages, weights, chunks * CHUNK_STEPS);
            if (get_local_id(0) % 32 == 0) arrive(free_barrier(halos, turn));
            if (FLUSHES && done % FLUSH_CHUNKS == 0) EACH_SUM totals[i] += sums[i], sums[i] = 0.0f;
        }
        if (FLUSHES) EACH_SUM sums[i] += totals[i];
        const Share share = share_at(index);
        const uint row = first_row + get_local_id(0) / 32 % 4 * 16 + get_local_id(0) % 32 / 4;
        if (share.top + own_tile < UNITS)
            store_tile(sums, results, share, unit_at(share.top + own_tile), channel_of_row(row));
    }
}

kernel __attribute__((reqd_work_group_size(32 * WARPS + LOADERS, 1, 1)))
void convolve(global const stored *restrict input, global const uchar *restrict weights,
              global const stored *restrict bias, global stored *restrict output)
{
    // Outputs that are thrown away may read past their halo, so the weights come last.
    local uint4 memory[HALOS * (HALO_SLOTS + 1) + 8 + LOCAL_BYTES / 16]
        __attribute__((aligned(128)));
    const uint halos = (uint)(size_t)memory;
    const uint stages = halos + CEIL_DIV(HALOS * (HALO_SLOTS + 1), 8) * 128;
    if (get_local_id(0) < HALOS) {
        make_barrier(full_barrier(halos, get_local_id(0)), LOADERS);
        make_barrier(free_barrier(halos, get_local_id(0)), 4 * CHANNEL_SETS);
    }
    open_stream(stages, weights);

    // By way of a shuffle, the compiler knows that a warp has one value.
    uint set = get_local_id(0) / 128;
    asm("shfl.sync.idx.b32 %0, %0, 0, 31, 0xffffffff;" : "+r"(set));
    const Results results = {bias, output, 0};
    if (set == WARPS / 4) load_shares(memory, input);
    else multiply_shares(set, halos, stages, weights, results);
}

// From the float32 weights of shared/weights.cl. A work-item makes one word.
kernel void split_weights(global const float *packed, global uint *weights)
{
    const uint id = get_global_id(0), step = id / (STEP_BYTES / 4), panel = step / SHARE_STEPS;
    if (panel >= PANELS) return;
    const uint n = id / (8 * TILE_N) % (CHUNK_STEPS * STEP_LENGTH);
    const Half half_ = half_of(n, id / 32 % 2);
    if (!half_.exists || n >= CHUNK_LENGTH) return;
    const uint channel = step % SHARE_STEPS / CHUNK_STEPS * CHUNK_CHANNELS
                         + half_.piece * PIECE_CHANNELS + id % 4 * PER_WORD;
    const uint row = id / 64 % (TILE_N / 8) * 8 + id / 4 % 8;
    const uint word = weight_word(
        packed + (panel * PANEL_PITCH + half_.tap * SLICE_PITCH + channel) * TILE_N
        + channel_of_row(row));
    weights[id] = n % TERM_COUNT ? cross_word(word, true) : main_word(word);
}
