/* What the CPU offers, and how much of it this process may use. */
#include "core/cpu.h"

#include "core/sizes.h"

#include <fcntl.h>
#include <limits.h>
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

/* A file that cannot be read is empty. */
static void read_small_file(const char *folder, const char *name, char *text, size_t capacity)
{
    char path[PATH_MAX];
    const bool fits = (size_t)snprintf(path, sizeof path, "%s/%s", folder, name) < sizeof path;
    const int file = fits ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    const ssize_t length = file < 0 ? 0 : read(file, text, capacity - 1);
    text[length > 0 ? length : 0] = '\0';
    if (file >= 0)
        close(file);
}

/* Version 2 has "QUOTA PERIOD" or "max PERIOD" in one file, and version 1 a file for each. */
static size_t group_quota(const char *folder, bool is_version_2)
{
    char text[64], *rest;
    read_small_file(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", text, sizeof text);
    const long long quota = strtoll(text, &rest, 10);
    if (!is_version_2)
        read_small_file(folder, "cpu.cfs_period_us", rest = text, sizeof text);
    const long long period = strtoll(rest, nullptr, 10);
    return quota > 0 && period > 0 ? divide_up((size_t)quota, (size_t)period) : SIZE_MAX;
}

/* Every ancestor's applies. A container may see its own group as the root of the mount. */
static size_t hierarchy_quota(const char *root, char *group, bool is_version_2)
{
    size_t cpus = SIZE_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        char folder[PATH_MAX];
        *end = '\0';
        (void)snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s%s", root,
                       is_version_2 ? "" : "/cpu", group);
        cpus = size_min(cpus, group_quota(folder, is_version_2));
    }
    return cpus;
}

static bool lists_cpu(char *controllers)
{
    for (const char *name; (name = strsep(&controllers, ","));) {
        if (strcmp(name, "cpu") == 0)
            return true;
    }
    return false;
}

/* Each line is "NUMBER:CONTROLLERS:GROUP", and version 2's names no controller. */
size_t cpu_quota(const char *root)
{
    char groups[2 * PATH_MAX], *lines = groups;
    read_small_file(root, "proc/self/cgroup", groups, sizeof groups);
    size_t cpus = SIZE_MAX;
    for (char *line; (line = strsep(&lines, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (line && (!*controllers || lists_cpu(controllers)))
            cpus = size_min(cpus, hierarchy_quota(root, line, !*controllers));
    }
    return cpus;
}

size_t cpu_count(void)
{
    cpu_set_t allowed;
    const long cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : sysconf(_SC_NPROCESSORS_ONLN);
    return size_min(cpus > 0 ? (size_t)cpus : 1, cpu_quota(""));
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
