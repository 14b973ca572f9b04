// The inputs of one tile of direct.cl in local memory, where `wgmma` reads them for every tap.
//
// A tile is a unit of grid.cl. A "slot" is 16 bytes: one "piece" of a pixel's channels. The halo
// holds a chunk of CHUNK_PIECES pieces, as [term][piece][phase down][phase across][row][PITCH], so
// the 8 outputs of a run read 8 neighbouring slots at any stride, and a tap is only an offset.
//
// Defines: TAP_STRIDE_H and TAP_STRIDE_W, the inputs between a tile's outputs; HALO_ROWS and PITCH,
// a phase's size; PLANE, the slots between pieces; COLUMNS, the outputs that are multiplied, in
// runs that are RUN_PITCH slots apart. Outputs that fall between two rows are thrown away.

#include "mma/barriers.cl"
#include "mma/words.cl"

#define TERM_COUNT (TERMS == FP32 ? 2 : 1)
#define PIECE_CHANNELS (4 * PER_WORD)
#define CHUNK_CHANNELS (CHUNK_PIECES * PIECE_CHANNELS)
#define HALO_SLOTS (TERM_COUNT * CHUNK_PIECES * PLANE)
#define LOADERS 128

INLINE int slot_of(uint i, uint j)
{
    const uint phase = i % TAP_STRIDE_H * MIN(TAP_STRIDE_W, KERNEL_W) + j % TAP_STRIDE_W;
    return (phase * HALO_ROWS + i / TAP_STRIDE_H) * PITCH + j / TAP_STRIDE_W;
}

// A piece as it is loaded. Nothing looks at it until all of a batch are on their way.
#define LOADS (LOAD_WORDS ? 4 : PIECE_CHANNELS)
typedef struct { uint at[LOADS]; } Piece;

// `channel` counts within the group.
INLINE Piece load_piece(global const stored *pixel, int group, int channel, bool exists)
{
    Piece piece;
    UNROLL for (int i = 0; i < PIECE_CHANNELS; i += MAX(1, LOAD_WORDS * PER_WORD)) {
        global const stored *from = pixel + input_index(0, 0, group * GROUP_IN + channel + i);
        const bool wanted = exists && (GROUP_IN % CHUNK_CHANNELS == 0 || channel + i < GROUP_IN);
        if (LOAD_WORDS || !HALF) load_words(piece.at + i / PER_WORD, from, wanted);
        else piece.at[i] = wanted ? *(global const ushort *)from : 0;
    }
    return piece;
}

INLINE void store_piece(Piece piece, local uint4 *slot)
{
    uint main[4], cross[4];
    UNROLL for (int i = 0; i < 4; i++) {
        const uint word = LOADS == 4 ? piece.at[i] : piece.at[2 * i] + (piece.at[2 * i + 1] << 16);
        main[i] = main_word(word);
        if (TERMS == FP32) cross[i] = cross_word(word, false);
    }
    slot[0] = vload4(0, main);
    if (TERMS == FP32) slot[CHUNK_PIECES * PLANE] = vload4(0, cross);
}

// Neighbouring work-items read neighbouring addresses: ABREAST of them share a pixel's pieces.
#define ABREAST (INPUT_LANES == 0 ? CHUNK_PIECES : 1)
#define OWN_PIECES (CHUNK_PIECES / ABREAST)
#define HALO_PIXELS (INPUTS_H * INPUTS_W)
#define OWN_PIXELS CEIL_DIV(HALO_PIXELS * ABREAST, LOADERS)
#define PIXEL_LOADS (OWN_PIECES * MIN(LOADS, LOAD_WORDS ? GROUP_IN / PER_WORD : GROUP_IN))
#define BATCHES CEIL_DIV(OWN_PIXELS, MAX(1, LOAD_REGISTERS / PIXEL_LOADS))
#define BATCH_PIXELS CEIL_DIV(OWN_PIXELS, BATCHES)

// Fills the halo, once the barrier `free` has completed its `phase`. All LOADERS call it.
INLINE void load_halo(local uint4 *halo, global const stored *input, Unit tile, int group,
                      int chunk, uint free, uint phase)
{
    const uint id = get_local_id(0) % LOADERS, first_piece = id % ABREAST;
    input += input_index(tile.image, 0, 0);
    ROLLED for (uint batch = 0; batch < BATCHES; batch++) {
        const uint first = batch * BATCH_PIXELS * (LOADERS / ABREAST) + id / ABREAST;
#define EACH_PIECE                                                                           \
    UNROLL for (uint n = 0; n < BATCH_PIXELS; n++)                                           \
        UNROLL for (uint p = 0, at = first + n * (LOADERS / ABREAST), i = at / INPUTS_W,     \
                    j = at % INPUTS_W; p < OWN_PIECES; p++)
#define IS_READ \
    (at < HALO_PIXELS && i % TAP_STRIDE_H < KERNEL_H && j % TAP_STRIDE_W < KERNEL_W)
        Piece pieces[BATCH_PIXELS][OWN_PIECES];
        EACH_PIECE {
            const int y = tile.y + i * DILATION_H, x = tile.x + j * DILATION_W;
            const int channel = (CHUNKS > 1) * chunk * CHUNK_CHANNELS;
            pieces[n][p] = load_piece(input + input_index(0, y * WIDTH + x, 0), group,
                                      channel + (first_piece + p) * PIECE_CHANNELS,
                                      IS_READ && in_image(y, x));
        }
        await_phase(free, phase);
        EACH_PIECE if (IS_READ)
            store_piece(pieces[n][p], halo + (first_piece + p) * PLANE + slot_of(i, j));
    }
}
