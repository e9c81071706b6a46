/* A CIFAR-10 batch, and perhaps the classes' names and a second batch. */
#include "fuzz/fuzz.h"

convae_status fuzz(convae_context *context, struct fuzz_input input)
{
    fuzz_write("data_batch_1.bin", fuzz_next_part(&input));
    fuzz_write("batches.meta.txt", fuzz_next_part(&input));
    fuzz_write("data_batch_2.bin", fuzz_next_part(&input));
    return fuzz_data(context, ".", nullptr);
}
