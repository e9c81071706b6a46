/* What the CPU offers, and how much of it this process may use. */
#include "core/cpu.h"

#include "core/sizes.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

enum {
    CGROUP_BYTES = 1024
};

/* A file that cannot be read is empty. */
static void read_small_file(const char *path, char *text, size_t capacity)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = file < 0 ? 0 : read(file, text, capacity - 1);
    text[length > 0 ? length : 0] = '\0';
    if (file >= 0)
        close(file);
}

static size_t quota_in_cpus(long long quota, long long period)
{
    return quota > 0 && period > 0 ? divide_up((size_t)quota, (size_t)period) : SIZE_MAX;
}

/* Version 1 of cgroups, as a container sees it: its own group is the root of the mount. */
static size_t container_quota(void)
{
    char quota[32];
    char period[32];
    read_small_file("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", quota, sizeof quota);
    read_small_file("/sys/fs/cgroup/cpu/cpu.cfs_period_us", period, sizeof period);
    return quota_in_cpus(strtoll(quota, nullptr, 10), strtoll(period, nullptr, 10));
}

/* In version 2, cpu.max holds "QUOTA PERIOD" or "max PERIOD", and every ancestor's applies. */
static size_t hierarchy_quota(void)
{
    char groups[CGROUP_BYTES];
    read_small_file("/proc/self/cgroup", groups, sizeof groups);
    char *group = strstr(groups, "0::/");
    if (!group)
        return SIZE_MAX;
    group += strlen("0::");
    size_t cpus = SIZE_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        char path[CGROUP_BYTES + 32];
        char limit[64];
        char *period;
        *end = '\0';
        (void)snprintf(path, sizeof path, "/sys/fs/cgroup%s/cpu.max", group);
        read_small_file(path, limit, sizeof limit);
        const long long quota = strtoll(limit, &period, 10);
        cpus = size_min(cpus, quota_in_cpus(quota, strtoll(period, nullptr, 10)));
    }
    return cpus;
}

size_t cpu_count(void)
{
    cpu_set_t allowed;
    const long cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : sysconf(_SC_NPROCESSORS_ONLN);
    return size_min(cpus > 0 ? (size_t)cpus : 1, size_min(container_quota(), hierarchy_quota()));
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
