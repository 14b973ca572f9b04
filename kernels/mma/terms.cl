// How a step's numbers become the 32-bit words that tensor cores multiply.
//
// A step is 128 bytes of each row. Four neighbouring lanes share a row, each holding 8 words of it.
// One instruction takes two words of a lane, against one "piece" of the weights. TERMS is one of:
//   FP16  the halves as they are: 4 instructions
//   TF32  each float rounded to tf32: 4 instructions
//   FP32  the same 4, and 4 more in bf16 for both cross terms with what the rounding left over

#include "shared/vector.cl"

#define FP16 0
#define TF32 1
#define FP32 2

#define PIECES (TERMS == FP32 ? 8 : 4)
// A piece is [TILE_N / 8][2 words][8 channels][4 lanes], as both `wgmma` and `ldmatrix` read it.
#define PIECE_BYTES (TILE_N * 32)
#define STEP_BYTES (PIECES * PIECE_BYTES)

// The step's column at which a lane's word begins, as loaded. A lane loads 16 bytes at a time.
INLINE int column_of_word(int lane, int word)
{
    return (word / 4 * 16 + lane * 4 + word % 4) * (TILE_K / 32);
}

// The channel that a column of the sums stands for. A lane so gets 16 bytes of neighbours to store.
#define LANE_CHANNELS (TILE_K / 8)
INLINE int channel_of_column(uint n)
{
    const uint set = 4 * LANE_CHANNELS;
    return n / set * set + n % 8 / 2 * LANE_CHANNELS + n % set / 8 * 2 + n % 2;
}

INLINE float to_tf32(float x)
{
    return as_float((as_uint(x) + 0x1000u) & 0xffffe000u);
}

INLINE uint bf16_pair(float first, float second)
{
    uint pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
    return pair;
}

// A lane's 8 loaded words as the words of every piece. Weights pair their cross terms the other
// way.
INLINE void split_words(const uint *loaded, uint *words, bool are_weights)
{
    UNROLL for (int i = 0; i < 8; i++) {
        const float x = as_float(loaded[i]), high = to_tf32(x);
        words[i] = TERMS == FP16 ? loaded[i] : as_uint(high);
        if (TERMS == FP32)
            words[8 + i] = are_weights ? bf16_pair(x, x - high) : bf16_pair(x - high, high);
    }
}

INLINE bool takes_tf32(int piece)
{
    return TERMS != FP16 && piece < 4;
}
