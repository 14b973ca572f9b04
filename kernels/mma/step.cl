// A step of gemm.cl, which is 128 bytes of each row.
//
// Four neighbouring lanes share a row, each holding 8 words of it. One instruction takes two words
// of a lane, against one "piece" of the weights: 4 for the main terms, and 4 for any cross terms.

#include "mma/terms.cl"

// A lane has so many neighbouring rows.
#define ROWS (2 * BANDS)
#define PIECES (TERMS == FP32 ? 8 : 4)
// A piece is [TILE_N / 8][2 words][8 channels][4 lanes], as both `wgmma` and `ldmatrix` read it.
#define PIECE_BYTES (TILE_N * 32)
#define STEP_BYTES (PIECES * PIECE_BYTES)

// The step's column at which a lane's word begins, as loaded. A lane loads 16 bytes at a time.
INLINE int column_of_word(int lane, int word)
{
    return (word / 4 * 16 + lane * 4 + word % 4) * PER_WORD;
}

// A lane's 8 loaded words as the words of every piece.
INLINE void split_words(const uint *loaded, uint *words, bool are_weights)
{
    UNROLL for (int i = 0; i < 8; i++) {
        words[i] = main_word(loaded[i]);
        if (TERMS == FP32) words[8 + i] = cross_word(loaded[i], are_weights);
    }
}

INLINE void sync_warp(void)
{
    asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}

INLINE bool takes_tf32(int piece)
{
    return TERMS != FP16 && piece < 4;
}
