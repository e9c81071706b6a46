/* Making OpenBLAS map its buffers while there is room, so that it never finds none. */
#include "core/blas_buffers.h"

#include "core/memory.h"
#include "core/sizes.h"

#include <cblas.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* What each product calls. OpenBLAS exports them, but its installed headers leave them out. */
void *blas_memory_alloc(int position);
void blas_memory_free(void *buffer);

enum {
    /* The table holds twice MAX_THREADS, and at least 50. Half are for OpenBLAS's own threads. */
    LEAST_SHARE_OF_TABLE = 25,
    MOST_BUFFERS = 512,
    THREADED_SUM_FLOATS = 10240, /* OpenBLAS shares out sums of more than 10,000. */
};

struct blas_buffers blas_buffers_start(const char *description)
{
    const char *setting = strstr(description, "MAX_THREADS=");
    const size_t threads = setting ? strtoul(strchr(setting, '=') + 1, nullptr, 10) : 0;
    return (struct blas_buffers){.most = size_clamp(threads, LEAST_SHARE_OF_TABLE, MOST_BUFFERS)};
}

/* A mapping of OpenBLAS's kind meets every limit that its own would. */
static bool has_room_for(size_t buffers)
{
    const size_t bytes = (buffers * (BLAS_BUFFER_MIB + 1)) << 20;
    void *trial = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

/* Past the first, buffers must leave as much room as they take, since data matters more. */
static bool can_grow_to(const struct blas_buffers *buffers, size_t count)
{
    return has_room_for(count - buffers->mapped + (count > 1 ? count : 0));
}

/* Each of its own threads keeps a buffer from its start on, and a late one would take ours. */
static void await_own_threads(void)
{
    static float zeros[THREADED_SUM_FLOATS];
    if (openblas_get_parallel() == OPENBLAS_THREAD && memory_address_limit() < SIZE_MAX &&
        has_room_for(1))
        cblas_saxpy(THREADED_SUM_FLOATS, 1, zeros, 1, zeros, 1);
}

/* It maps another only when all are held. */
static void map_up_to(struct blas_buffers *buffers, size_t wanted)
{
    void *held[MOST_BUFFERS];
    size_t count = 0;
    if (buffers->mapped == 0)
        await_own_threads();
    while (count < wanted && (count < buffers->mapped || can_grow_to(buffers, count + 1))) {
        held[count++] = blas_memory_alloc(0);
        buffers->mapped = size_max(buffers->mapped, count);
    }
    buffers->allowed = buffers->mapped;
    while (count > 0)
        blas_memory_free(held[--count]);
}

size_t blas_buffers_free(struct blas_buffers *buffers, size_t wanted)
{
    const size_t total =
        size_max(size_min(buffers->taken + wanted, buffers->most), buffers->allowed);
    /* Holding them all would starve the threads that are inside. */
    if (total > buffers->mapped && buffers->taken == 0)
        map_up_to(buffers, total);
    else if (total > buffers->allowed && can_grow_to(buffers, total))
        buffers->allowed = total;
    return size_min(wanted, size_max(buffers->allowed, buffers->taken) - buffers->taken);
}
