/* A .npy file of samples, plain or gzipped, and perhaps one of labels. */
#include "fuzz/fuzz.h"

convae_status fuzz(convae_context *context, struct fuzz_input input)
{
    const char *samples = fuzz_write("x.npy", fuzz_next_part(&input));
    return fuzz_data(context, samples, fuzz_write("y.npy", fuzz_next_part(&input)));
}
