/*
 * Keeps OpenBLAS from starting threads, which the library never uses. It starts one for each CPU
 * as it is loaded. Each spins for a while and maps 128 MiB, and under a limit on address space one
 * that cannot do so keeps the process from ever exiting. So while libraries load, there is one CPU.
 */
#include <sched.h>

static cpu_set_t allowed;
static bool is_narrowed;

static void narrow_to_one_cpu(void)
{
    const int cpu = sched_getcpu();
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    is_narrowed = sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                  sched_setaffinity(0, sizeof one, &one) == 0;
}

/* This runs before the libraries' constructors, and a program's own constructors after them. */
[[gnu::section(".preinit_array"), gnu::used]]
static void (*const before_libraries)(void) = narrow_to_one_cpu;

[[gnu::constructor]]
static void widen_again(void)
{
    if (is_narrowed)
        sched_setaffinity(0, sizeof allowed, &allowed);
}
