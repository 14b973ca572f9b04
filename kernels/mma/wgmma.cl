// Multiplying a step on Hopper: four warps issue `wgmma` together, with the inputs in registers and
// the weights in local memory, at the address `stage`. It goes on in the background until finished.
//
// The instructions are comments until kbench/opencl/hopper.py switches them on.
// Defines: BANDS, as in gemm.cl.

#include "mma/terms.cl"

#define HOPPER(text) "//sm_90a " text "\n"
#define EIGHT(d, i) \
    "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), \
    "+f"(d[i + 6]), "+f"(d[i + 7])
#define FIRST_16 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define NEXT_16 "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define NEXT_32 \
    "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
    "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define THIRTY_TWO(d, i) EIGHT(d, i), EIGHT(d, i + 8), EIGHT(d, i + 16), EIGHT(d, i + 24)

#if TILE_N % 128 == 0
#define COLUMNS 128
#define SHAPE "m64n128"
#define OPERANDS "{" FIRST_16 ", " NEXT_16 ", " NEXT_32 "}, {%64, %65, %66, %67}, %68"
#define SUMS(d) THIRTY_TWO(d, 0), THIRTY_TWO(d, 32)
#elif TILE_N % 64 == 0
#define COLUMNS 64
#define SHAPE "m64n64"
#define OPERANDS "{" FIRST_16 ", " NEXT_16 "}, {%32, %33, %34, %35}, %36"
#define SUMS(d) THIRTY_TWO(d, 0)
#else
#define COLUMNS 32
#define SHAPE "m64n32"
#define OPERANDS "{" FIRST_16 "}, {%16, %17, %18, %19}, %20"
#define SUMS(d) EIGHT(d, 0), EIGHT(d, 8)
#endif

#define WGMMA(types, scales)                                                                  \
    asm volatile(HOPPER("wgmma.mma_async.sync.aligned." SHAPE types " " OPERANDS scales ";") \
                 : SUMS(sums)                                                                 \
                 : "r"(top[0]), "r"(bottom[0]), "r"(top[1]), "r"(bottom[1]), "l"(descriptor))

INLINE void multiply_piece(float *sums, const uint *top, const uint *bottom, uint address,
                           bool tf32)
{
    // No swizzle; 128 bytes between a piece's two words, and 256 between its sets of 8 channels.
    const ulong descriptor = upsample(256u / 16, (128u / 16 << 16) + address / 16);
    if (tf32) WGMMA("k8.f32.tf32.tf32", ", 1, 1, 1");
    else if (TERMS == FP16) WGMMA("k16.f32.f16.f16", ", 1, 1, 1, 0");
    else WGMMA("k16.f32.bf16.bf16", ", 1, 1, 1, 0");
}

// Keeps the compiler from moving its own use of the sums in among the instructions.
INLINE void pin(float sums[BANDS][TILE_N / 2])
{
    UNROLL for (int band = 0; band < BANDS; band++)
        UNROLL for (int i = 0; i < TILE_N / 2; i++) asm volatile("" : "+f"(sums[band][i]));
}

INLINE void start_multiplying(float sums[BANDS][TILE_N / 2], uint words[2 * BANDS][2 * PIECES],
                              uint stage)
{
    UNROLL for (int row = 0; row < 2 * BANDS; row++)
        UNROLL for (int i = 0; i < 2 * PIECES; i++) asm volatile("" : "+r"(words[row][i]));
    pin(sums);
    asm volatile(HOPPER("wgmma.fence.sync.aligned;") ::: "memory");
    UNROLL for (int i = 0; i < PIECES; i++)
        UNROLL for (int band = 0; band < BANDS; band++)
            UNROLL for (int n = 0; n < TILE_N; n += COLUMNS)
                multiply_piece(sums[band] + n / 2, words[2 * band] + 2 * i,
                               words[2 * band + 1] + 2 * i,
                               stage + i * PIECE_BYTES + n * 32, takes_tf32(i));
    asm volatile(HOPPER("wgmma.commit_group.sync.aligned;") ::: "memory");
}

// Waits for all steps but the latest.
INLINE void finish_earlier(void)
{
    asm volatile(HOPPER("wgmma.wait_group.sync.aligned 1;") ::: "memory");
}

INLINE void finish_multiplying(float sums[BANDS][TILE_N / 2])
{
    asm volatile(HOPPER("wgmma.wait_group.sync.aligned 0;") ::: "memory");
    pin(sums);
}
