/*
 * Each thread inside OpenBLAS needs one of its buffers. If it cannot map one it retries forever,
 * and if its table of them is full it prints. So no more threads go in than there are buffers for.
 */
#ifndef CONVAE_CORE_BLAS_BUFFERS_H
#define CONVAE_CORE_BLAS_BUFFERS_H

#include <stddef.h>

enum {
    BLAS_BUFFER_MIB = 128
};

struct blas_buffers {
    size_t most;
    size_t mapped;  /* OpenBLAS keeps them until it is unloaded. */
    size_t allowed; /* Those, and any more that there was ample room for. */
    size_t taken;
};

/* `description` is OpenBLAS's own. */
struct blas_buffers blas_buffers_start(const char *description);

/* How many more threads may go in, up to `wanted`. It takes none of them. */
size_t blas_buffers_free(struct blas_buffers *buffers, size_t wanted);

#endif
