// How a step's numbers become the 32-bit words that tensor cores multiply.
//
// A step is 128 bytes of each row. Four neighbouring lanes share a row, each holding 8 words of it.
// One instruction takes two words of a lane, against one "piece" of the weights. TERMS is one of:
//   FP16       the halves as they are: 4 instructions
//   TF32       each float rounded to tf32: 4 instructions
//   BF16_X3    each float as two bf16 parts; all products but low × low: 6 instructions
//   TF32_BF16  the tf32 product, and both cross terms with the remainders in bf16: 8 instructions
// The last two keep float32's range, and about 17 and 21 of its 24 bits.

#include "gpu/patches.cl"

#define FP16 0
#define TF32 1
#define BF16_X3 2
#define TF32_BF16 3

#define PIECES (TERMS == TF32_BF16 ? 8 : 4)
#define INSTRUCTIONS (TERMS == BF16_X3 ? 6 : PIECES)
// A piece is [TILE_N / 8][2 words][8 channels][4 lanes], as both `wgmma` and `ldmatrix` read it.
#define PIECE_BYTES (TILE_N * 32)
#define STEP_BYTES (PIECES * PIECE_BYTES)

// The step's column at which a lane's word begins, as loaded. A lane loads 16 bytes at a time.
INLINE int column_of_word(int lane, int word)
{
    return (word / 4 * 16 + lane * 4 + word % 4) * (TILE_K / 32);
}

// The channel that a column of the sums stands for. A lane so gets four neighbours to store.
INLINE int channel_of_column(uint n)
{
    return n / 16 * 16 + n % 8 / 2 * 4 + n / 8 % 2 * 2 + n % 2;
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

// A lane's 8 loaded words as the words of every piece. Weights pair their cross terms the other way.
INLINE void split_words(const uint *loaded, uint *words, bool are_weights)
{
    UNROLL for (int i = 0; i < 8; i++) {
        const float x = as_float(loaded[i]), high = to_tf32(x);
        if (TERMS == FP16) words[i] = loaded[i];
        if (TERMS == TF32 || TERMS == TF32_BF16) words[i] = as_uint(high);
        if (TERMS == TF32_BF16) words[8 + i] = are_weights ? bf16_pair(x, x - high) : bf16_pair(x - high, high);
        if (TERMS == BF16_X3 && i % 2) {
            const float before = as_float(loaded[i - 1]);
            const uint pair = bf16_pair(before, x);
            words[i / 2] = pair;
            words[4 + i / 2] = bf16_pair(before - as_float(pair << 16), x - as_float(pair & 0xffff0000u));
        }
    }
}

// The pieces that an instruction takes. For BF16_X3: low × high, high × low, high × high.
INLINE int input_piece(int instruction)
{
    return TERMS == BF16_X3 ? (instruction < 2 ? 2 + instruction : instruction % 2) : instruction;
}

INLINE int weights_piece(int instruction)
{
    return TERMS == BF16_X3 ? instruction % 4 : instruction;
}

INLINE bool takes_tf32(int instruction)
{
    return TERMS == TF32 || (TERMS == TF32_BF16 && instruction < 4);
}
