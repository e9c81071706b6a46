/* What the CPU offers, and how much of it this process may use. */
#include "core/cpu.h"

#include "core/cgroup.h"
#include "core/sizes.h"

#include <sched.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

convae_isa cpu_widest_isa(void)
{
#if defined(__x86_64__)
    /* These also ask whether the operating system saves the wide registers. */
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return CONVAE_ISA_BASELINE;
    const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
    return wide ? CONVAE_ISA_AVX512 : CONVAE_ISA_AVX2;
#else
    return CONVAE_ISA_BASELINE;
#endif
}

size_t cpu_count(void)
{
    cpu_set_t allowed;
    const long cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : sysconf(_SC_NPROCESSORS_ONLN);
    return size_min(cpus > 0 ? (size_t)cpus : 1, cgroup_cpus(""));
}

#if defined(__x86_64__)

uint64_t cpu_enter_float_mode(void)
{
    const uint64_t mode = _mm_getcsr();
    const unsigned denormals_are_zero = 0x40;
    _mm_setcsr(_MM_MASK_MASK | _MM_FLUSH_ZERO_ON | denormals_are_zero);
    return mode;
}

void cpu_restore_float_mode(uint64_t mode)
{
    _mm_setcsr((unsigned)mode);
}

#elif defined(__aarch64__)

/* The control register goes in the low half, and the exception flags in the high one. */
uint64_t cpu_enter_float_mode(void)
{
    const uint64_t flush_to_zero = 1U << 24;
    uint64_t control;
    uint64_t flags;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(control), "=r"(flags));
    __asm__ volatile("msr fpcr, %0" : : "r"(flush_to_zero));
    return flags << 32 | control;
}

void cpu_restore_float_mode(uint64_t mode)
{
    __asm__ volatile("msr fpcr, %0; msr fpsr, %1" : : "r"(mode & UINT32_MAX), "r"(mode >> 32));
}

#else
#error "libconvae runs on x86-64 and AArch64"
#endif
