/* The builds of the kernels that this CPU can run. */
#include "support/builds.h"

#include "core/cpu.h"

KERNELS_DEFINE(portable, 16);

int build_count(void)
{
    return (int)cpu_widest_isa() + 1;
}

const struct kernels *build_kernels(int index)
{
    return index == 0 ? &kernels_portable : kernels_for_isa((convae_isa)index);
}
