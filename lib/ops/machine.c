/* The cost model's picture of a core. */
#include "ops/machine.h"

#include "core/context.h"
#include "kernels/kernels.h"

struct machine machine_of(const convae_context *context)
{
    const size_t lanes = kernels_for(context)->lanes;
    /* Cores with AVX-512 have a megabyte or more, and most others half of that. */
    const size_t cache_bytes = lanes == 16 ? 1 << 20 : 1 << 19;
    return (struct machine){
        .lanes = lanes,
        .blas_lanes = context->blas.lanes,
        .blas_has_small_kernels = context->blas.has_small_kernels,
        .only_im2col = context->options.convolution == CONVAE_CONVOLUTION_IM2COL,
        .cache_floats = cache_bytes / sizeof(float),
        .threads = context->options.threads,
    };
}

double machine_stream_cycles(const struct machine *machine, size_t floats)
{
    const double fullness = (double)floats / (double)machine->cache_floats;
    const double missed = fullness < 0.6 ? 0 : fullness > 1.6 ? 1 : fullness - 0.6;
    return NEAR_CYCLES + missed * (FAR_CYCLES - NEAR_CYCLES);
}

double overlapped(double arithmetic, double streaming)
{
    return arithmetic > streaming ? arithmetic + 0.4 * streaming : streaming + 0.4 * arithmetic;
}
