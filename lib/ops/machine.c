/* The cost model's picture of a core. */
#include "ops/machine.h"

#include "core/context.h"
#include "core/sizes.h"
#include "kernels/kernels.h"

#include <math.h>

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
    /* Measured costs, by how many times over the data would fill the core's own cache. */
    static const struct {
        double fullness, cycles;
    } steps[] = {{0, NEAR_CYCLES}, {0.6, NEAR_CYCLES}, {1.6, FAR_CYCLES}, {6, 0.45}, {24, 0.7}};
    const double fullness = (double)floats / (double)machine->cache_floats;
    for (size_t i = 1; i < COUNT_OF(steps); i++) {
        if (fullness < steps[i].fullness) {
            const double share =
                (fullness - steps[i - 1].fullness) / (steps[i].fullness - steps[i - 1].fullness);
            return steps[i - 1].cycles + share * (steps[i].cycles - steps[i - 1].cycles);
        }
    }
    return steps[COUNT_OF(steps) - 1].cycles;
}

double machine_shared_cycles(const struct machine *machine, size_t floats)
{
    return fmax(1.5 * FAR_CYCLES, machine_stream_cycles(machine, floats));
}

double overlapped(double arithmetic, double streaming)
{
    return arithmetic > streaming ? arithmetic + 0.4 * streaming : streaming + 0.4 * arithmetic;
}
