// Hopper's `wgmma`: four warps multiply 64 rows by COLUMNS columns, 32 bytes deep, in the
// background. Defines: COLUMNS, a multiple of 8 up to 256, as a plain number.
//
// sums[4 × j + 2 × r + e] of a lane is row 16 × warp + 8 × r + lane / 4, and column
// 8 × j + 2 × (lane % 4) + e. The instructions are comments until kbench/opencl/hopper.py switches
// them on.

#include "mma/terms.cl"

#define HOPPER(text) "//sm_90a " text "\n"
#define QUOTE_(text) #text
#define QUOTE(text) QUOTE_(text)

#define SUMS_8 "%0, %1, %2, %3"
#define SUMS_16 SUMS_8 ", %4, %5, %6, %7"
#define SUMS_24 SUMS_16 ", %8, %9, %10, %11"
#define SUMS_32 SUMS_24 ", %12, %13, %14, %15"
#define SUMS_40 SUMS_32 ", %16, %17, %18, %19"
#define SUMS_48 SUMS_40 ", %20, %21, %22, %23"
#define SUMS_56 SUMS_48 ", %24, %25, %26, %27"
#define SUMS_64 SUMS_56 ", %28, %29, %30, %31"
#define SUMS_72 SUMS_64 ", %32, %33, %34, %35"
#define SUMS_80 SUMS_72 ", %36, %37, %38, %39"
#define SUMS_88 SUMS_80 ", %40, %41, %42, %43"
#define SUMS_96 SUMS_88 ", %44, %45, %46, %47"
#define SUMS_104 SUMS_96 ", %48, %49, %50, %51"
#define SUMS_112 SUMS_104 ", %52, %53, %54, %55"
#define SUMS_120 SUMS_112 ", %56, %57, %58, %59"
#define SUMS_128 SUMS_120 ", %60, %61, %62, %63"
#define SUMS_136 SUMS_128 ", %64, %65, %66, %67"
#define SUMS_144 SUMS_136 ", %68, %69, %70, %71"
#define SUMS_152 SUMS_144 ", %72, %73, %74, %75"
#define SUMS_160 SUMS_152 ", %76, %77, %78, %79"
#define SUMS_168 SUMS_160 ", %80, %81, %82, %83"
#define SUMS_176 SUMS_168 ", %84, %85, %86, %87"
#define SUMS_184 SUMS_176 ", %88, %89, %90, %91"
#define SUMS_192 SUMS_184 ", %92, %93, %94, %95"
#define SUMS_200 SUMS_192 ", %96, %97, %98, %99"
#define SUMS_208 SUMS_200 ", %100, %101, %102, %103"
#define SUMS_216 SUMS_208 ", %104, %105, %106, %107"
#define SUMS_224 SUMS_216 ", %108, %109, %110, %111"
#define SUMS_232 SUMS_224 ", %112, %113, %114, %115"
#define SUMS_240 SUMS_232 ", %116, %117, %118, %119"
#define SUMS_248 SUMS_240 ", %120, %121, %122, %123"
#define SUMS_256 SUMS_248 ", %124, %125, %126, %127"

// Every width passes 128 sums, so that the operands after them always start at %128.
#define FOUR(i) "+f"(all[i]), "+f"(all[i + 1]), "+f"(all[i + 2]), "+f"(all[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define SIXTY_FOUR(i) SIXTEEN(i), SIXTEEN(i + 16), SIXTEEN(i + 32), SIXTEEN(i + 48)
#define INSTRUCTION(types, operands, ...)                                                     \
    asm volatile(HOPPER("wgmma.mma_async.sync.aligned.m64n" QUOTE(COLUMNS) types " {"          \
                        PASTE(SUMS_, COLUMNS) "}, " operands ";")                             \
                 : SIXTY_FOUR(0), SIXTY_FOUR(64) : __VA_ARGS__)
// `in_order` says that no operand is transposed, which only 16-bit types have to say.
#define WGMMA(sums, tf32, operands, in_order, ...)                                            \
    {                                                                                         \
        float all[128];                                                                       \
        UNROLL for (int i = 0; i < 128; i++) all[i] = i < COLUMNS / 2 ? sums[i] : 0.0f;       \
        if (tf32) INSTRUCTION("k8.f32.tf32.tf32", operands ", 1, 1, 1", __VA_ARGS__);         \
        else if (TERMS == FP16)                                                               \
            INSTRUCTION("k16.f32.f16.f16", operands ", 1, 1, 1" in_order, __VA_ARGS__);       \
        else INSTRUCTION("k16.f32.bf16.bf16", operands ", 1, 1, 1" in_order, __VA_ARGS__);    \
        UNROLL for (int i = 0; i < COLUMNS / 2; i++) sums[i] = all[i];                        \
    }

// An operand in local memory is made of blocks of 8 rows, or columns, by 16 bytes of depth. All
// arguments count 16 bytes.
INLINE ulong descriptor(uint start, uint to_second_half, uint to_next_eight)
{
    return upsample(to_next_eight, (to_second_half << 16) + start);
}

INLINE void multiply_registers(float *sums, const uint *top, const uint *bottom, ulong columns,
                               bool tf32)
{
    WGMMA(sums, tf32, "{%128, %129, %130, %131}, %132", ", 0", "r"(top[0]), "r"(bottom[0]),
          "r"(top[1]), "r"(bottom[1]), "l"(columns))
}

INLINE void multiply_local(float *sums, ulong rows, ulong columns, bool tf32)
{
    WGMMA(sums, tf32, "%128, %129", ", 0, 0", "l"(rows), "l"(columns))
}

// Keeps the compiler from moving its own use of the sums in among the instructions.
#define PIN(sums, count) UNROLL for (int i = 0; i < count; i++) asm volatile("" : "+f"((sums)[i]))

// Instructions come in batches, between these two.
INLINE void open_batch(void)
{
    asm volatile(HOPPER("wgmma.fence.sync.aligned;") ::: "memory");
}

INLINE void close_batch(void)
{
    asm volatile(HOPPER("wgmma.commit_group.sync.aligned;") ::: "memory");
}

// Waits for all batches but the latest.
INLINE void finish_earlier(void)
{
    asm volatile(HOPPER("wgmma.wait_group.sync.aligned 1;") ::: "memory");
}

INLINE void finish_all(void)
{
    asm volatile(HOPPER("wgmma.wait_group.sync.aligned 0;") ::: "memory");
}
