/* A CSV file with one sample to a row. */
#include "fuzz/fuzz.h"

convae_status fuzz(convae_context *context, struct fuzz_input input)
{
    return fuzz_data(context, fuzz_write("rows.csv", input), nullptr);
}
