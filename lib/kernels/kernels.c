/* Choosing among the builds of the kernels. */
#include "kernels/kernels.h"

#include "core/context.h"

KERNELS_DEFINE(baseline, 4);
#if defined(__x86_64__)
KERNELS_DEFINE(avx2, 8);
KERNELS_DEFINE(avx512, 16);
#endif

const struct kernels *kernels_for_isa(convae_isa isa)
{
    switch (isa) {
#if defined(__x86_64__)
    case CONVAE_ISA_AVX512:
        return &kernels_avx512;
    case CONVAE_ISA_AVX2:
        return &kernels_avx2;
#endif
    default:
        return &kernels_baseline;
    }
}

const struct kernels *kernels_for(const convae_context *context)
{
    return kernels_for_isa(context->options.isa);
}
