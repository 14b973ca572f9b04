// What a warp does with its finished sums: join a split depth, and store.
//
// sums[band][4 × j + 2 × r + e] is row 2 × band + r of the lane, and column 8 × j + 2 × lane + e.

#include "gpu/output.cl"
#include "mma/terms.cl"

// Each of the SPLIT warps that share these outputs leaves its sums in `parts`. The last to arrive
// adds them up, always in the same order, and gets true. `arrivals` is zero between launches.
INLINE bool join_split(float sums[BANDS][TILE_N / 2], uint index, global float4 *parts, global uint *arrivals)
{
    const uint lane = get_local_id(0) % 32, place = index / SPLIT * WARPS + get_local_id(0) / 32;
    const uint fours = BANDS * TILE_N / 8;
    float *flat = sums[0];
    parts += place * SPLIT * fours * 32 + lane;
    UNROLL for (int i = 0; i < fours; i++) parts[(index % SPLIT * fours + i) * 32] = vload4(i, flat);

    uint earlier = 0;
    asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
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
                         : "=f"(a), "=f"(b), "=f"(c), "=f"(d) : "l"(parts + (part * fours + i) * 32));
            flat[4 * i] += a, flat[4 * i + 1] += b, flat[4 * i + 2] += c, flat[4 * i + 3] += d;
        }
    return true;
}

INLINE void store_sums(float sums[BANDS][TILE_N / 2], Results to, Share share, int first_row)
{
    const int pixel = share.top + first_row;
    UNROLL for (int n = 0; n < TILE_N; n += 16) {
        const int channel = n + get_local_id(0) % 4 * 4;
        const Lanes bias = {biases_of(to, share, channel)};
        UNROLL for (int band = 0; band < BANDS; band++) {
            const float *s = sums[band] + n / 2;
            const Lanes top = {(float4)(s[0], s[1], s[4], s[5])}, bottom = {(float4)(s[2], s[3], s[6], s[7])};
            if (NCHW) {
                UNROLL for (int i = 0; i < 4; i++)
                    store_two_pixels(to, share, pixel + 2 * band, channel + i, top.lane[i], bottom.lane[i], bias.lane[i]);
            } else {
                store_channels(to, share, pixel + 2 * band, channel, top.all, bias.all);
                store_channels(to, share, pixel + 2 * band + 1, channel, bottom.all, bias.all);
            }
        }
    }
}
