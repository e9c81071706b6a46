/* The functions that libFuzzer calls. */
#include "fuzz/fuzz.h"

#include <stdlib.h>

/* NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter) */
int LLVMFuzzerInitialize(int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerInitialize([[maybe_unused]] int *count, [[maybe_unused]] char ***words)
{
    fuzz_begin();
    return atexit(fuzz_end);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    (void)fuzz_try((struct fuzz_input){bytes, length});
    return 0;
}
/* NOLINTEND(readability-identifier-naming, readability-non-const-parameter) */
