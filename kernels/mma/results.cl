// What a warp does with its finished sums: join a split depth, and store.
//
// sums[band][4 × j + 2 × r + e] is row 2 × band + r of the lane, and column 8 × j + 2 × lane + e.
// Defines: TRAY_BYTES, each warp's local memory for `store_by_rows`, or 0 if that is not used.

#include "gpu/output.cl"
#include "mma/step.cl"

// The channel that a column of the sums stands for. A lane so gets neighbours to store together.
#define LANE_CHANNELS (HALF && OUTPUTS_IN_VECTORS(8) ? 8 : 4)
INLINE int channel_of_column(uint n)
{
    const uint set = 4 * LANE_CHANNELS;
    return n / set * set + n % 8 / 2 * LANE_CHANNELS + n % set / 8 * 2 + n % 2;
}

// Each of the SPLIT warps that share these outputs leaves its sums in `parts`. The last to arrive
// adds them up, always in the same order, and gets true. `arrivals` is zero between launches.
INLINE bool join_split(float sums[BANDS][TILE_N / 2], uint index, global float4 *parts,
                       global uint *arrivals)
{
    const uint lane = get_local_id(0) % 32, place = index / SPLIT * WARPS + get_local_id(0) / 32;
    const uint fours = BANDS * TILE_N / 8;
    float *flat = sums[0];
    parts += place * SPLIT * fours * 32 + lane;
    UNROLL for (int i = 0; i < fours; i++)
        parts[(index % SPLIT * fours + i) * 32] = vload4(i, flat);

    uint earlier = 0;
    sync_warp();
    if (lane == 0)
        asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                     : "=r"(earlier) : "l"(arrivals + place), "r"(SPLIT - 1) : "memory");
    asm volatile("bar.warp.sync 0xffffffff;\n"
                 "shfl.sync.idx.b32 %0, %0, 0, 31, 0xffffffff;" : "+r"(earlier) :: "memory");
    if (earlier != SPLIT - 1) return false;

    UNROLL for (int i = 0; i < 4 * fours; i++) flat[i] = 0.0f;
    _Pragma("unroll 4") for (int part = 0; part < SPLIT; part++)
        UNROLL for (int i = 0; i < fours; i++) {
            float a, b, c, d;
            asm volatile("ld.global.cg.v4.f32 {%0, %1, %2, %3}, [%4];"
                         : "=f"(a), "=f"(b), "=f"(c), "=f"(d)
                         : "l"(parts + (part * fours + i) * 32));
            flat[4 * i] += a, flat[4 * i + 1] += b, flat[4 * i + 2] += c, flat[4 * i + 3] += d;
        }
    return true;
}

// Four channels of a row, from the first of the two blocks of eight columns that hold them.
INLINE float4 four_of(const float *sums, int row)
{
    return (float4)(sums[2 * row], sums[2 * row + 1], sums[2 * row + 4], sums[2 * row + 5]);
}

// Where a lane's channels are no aligned vector, each would cost a sector of its own. So 8 rows by
// 32 channels pass through the warp's tray, and are stored a row at a time.
INLINE void store_by_rows(float sums[BANDS][TILE_N / 2], Results to, Share share, local float *tray)
{
    const uint lane = get_local_id(0) % 32, top = share.top + get_local_id(0) / 32 * 16 * BANDS;
    UNROLL for (int n = 0; n < MIN(TILE_N, GROUP_OUT); n += 32) {
        const float bias = bias_of(to, share, n + lane);
        UNROLL for (int row = 0; row < ROWS; row++) {
            // Odd rows swap their halves, to fall into other banks.
            UNROLL for (int i = 0; i < 2; i++)
                ((local float4 *)tray)[lane / 4 * 8 + (i ^ lane / 4 % 2) * 4 + lane % 4] =
                    four_of(sums[row / 2] + n / 2 + 8 * i, row % 2);
            sync_warp();
            UNROLL for (int i = 0; i < 8; i++)
                store_one(to, share, top + i * ROWS + row, n + lane,
                          tray[32 * i + (lane ^ i % 2 * 16)], bias);
            sync_warp();
        }
    }
}

INLINE void store_sums(float sums[BANDS][TILE_N / 2], Results to, Share share)
{
    UNROLL for (int n = 0; n < TILE_N; n += 16) {
        const int channel = channel_of_column(n) + get_local_id(0) % 4 * LANE_CHANNELS;
        const Lanes bias = {biases_of(to, share, channel)};
        UNROLL for (int band = 0; band < BANDS; band++) {
            const int pixel = share.top + get_local_id(0) / 4 * ROWS + 2 * band;
            const float *s = sums[band] + n / 2;
#if NCHW
            const Lanes top = {four_of(s, 0)}, bottom = {four_of(s, 1)};
            UNROLL for (int i = 0; i < 4; i++)
                store_two_pixels(to, share, pixel, channel + i, top.lane[i], bottom.lane[i],
                                 bias.lane[i]);
#elif LANE_CHANNELS == 8
            UNROLL for (int row = 0; row < 2; row++)
                if (n % 32 == 0 && is_result(share, pixel + row, channel)) {
                    const float8 values = (float8)(epilogue(four_of(s, row), bias.all),
                                                   epilogue(four_of(s + 8, row),
                                                            biases_of(to, share, channel + 4)));
                    STORE_ALIGNED(8, values, to.output + result_index(share, pixel + row, channel));
                }
#else
            UNROLL for (int row = 0; row < 2; row++)
                store_channels(to, share, pixel + row, channel, four_of(s, row), bias.all);
#endif
        }
    }
}
