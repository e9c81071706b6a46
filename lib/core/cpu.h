/* What the CPU offers, and how much of it this process may use. */
#ifndef CONVAE_CORE_CPU_H
#define CONVAE_CORE_CPU_H

#include <convae/context.h>

convae_isa cpu_widest_isa(void);

/* The CPUs of the affinity mask, or fewer if a cgroup's quota says so. */
size_t cpu_count(void);

/* Sets round-to-nearest, no traps and denormals flushed to zero; returns the mode it replaced. */
uint64_t cpu_enter_float_mode(void);
void cpu_restore_float_mode(uint64_t mode);

/* Tells the core that this thread is spinning. */
static inline void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#endif
