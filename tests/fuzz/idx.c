/* An IDX file of images, plain or gzipped, and perhaps one of labels beside it. */
#include "fuzz/fuzz.h"

convae_status fuzz(convae_context *context, struct fuzz_input input)
{
    const char *images = fuzz_write("train-images-idx3-ubyte", fuzz_next_part(&input));
    fuzz_write("train-labels-idx1-ubyte", fuzz_next_part(&input));
    return fuzz_data(context, images, nullptr);
}
