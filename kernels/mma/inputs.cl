// Loading a step of the patch matrix straight into the registers that the tensor cores read.
//
// A lane has ROWS neighbouring rows, and 8 words of each (see step.cl). Nothing here uses a loaded
// value until `words_of`, so the loads stay in flight while earlier steps are multiplied.

#include "mma/step.cl"
#include "mma/words.cl"

#define LOADED_ROWS ROWS
#define BY_ROWS ROWS_IN_VECTORS(2)
#define ROW_ALIGNMENT (BY_ROWS ? 2 : 1)

#if LOAD_WORDS || !HALF
typedef struct { uint at[ROWS][8]; } Loaded;
#else
// A register for each half; or, BY_ROWS, for each pair of rows' halves.
typedef struct { uint at[ROWS][16]; } Loaded;
#endif

INLINE Origin loaded_origin(Share share, int i)
{
    return origin_at(share, get_local_id(0) / 4 * ROWS + i, ROW_ALIGNMENT);
}

INLINE void place_step(Loaded *loaded, uint address) {}

INLINE void load_step(Loaded *into, global const stored *input, const Origin *origins, int group,
                      int step, bool wanted)
{
    const int lane = get_local_id(0) % 4;
    UNROLL for (int i = 0; i < 8 * PER_WORD; i += MAX(1, LOAD_WORDS * PER_WORD)) {
        const Tap tap = tap_at(group, step, column_of_word(lane, i / PER_WORD) + i % PER_WORD);
        UNROLL for (int row = 0; row < ROWS; row += ROW_ALIGNMENT) {
            const bool exists = wanted && is_input(origins[row], tap);
            global const stored *from = input + (origins[row].offset + tap.offset);
#if LOAD_WORDS
            load_words(into->at[row] + i / PER_WORD, from, exists);
#elif BY_ROWS && !HALF
            const uint2 two = exists ? *(global const uint2 *)from : 0;
            into->at[row][i] = two.x, into->at[row + 1][i] = two.y;
#elif BY_ROWS || !HALF
            into->at[row][i] = exists ? *(global const uint *)from : 0;
#else
            into->at[row][i] = exists ? *(global const ushort *)from : 0;
#endif
        }
    }
}

INLINE void words_of(const Loaded *loaded, uint words[ROWS][2 * PIECES])
{
    UNROLL for (int row = 0; row < ROWS; row++) {
#if LOAD_WORDS || !HALF
        split_words(loaded->at[row], words[row], false);
#else
        const uint *halves = loaded->at[row - row % ROW_ALIGNMENT];
        UNROLL for (int i = 0; i < 8; i++)
            asm("prmt.b32 %0, %1, %2, %3;" : "=r"(words[row][i])
                : "r"(halves[2 * i]), "r"(halves[2 * i + 1]),
                  "r"(row % ROW_ALIGNMENT ? 0x7632 : 0x5410));
#endif
    }
}
