/* Memory for one import or export: many small pieces, all freed together. */
#ifndef CONVAE_MODEL_ONNX_ARENA_H
#define CONVAE_MODEL_ONNX_ARENA_H

#include "core/error.h"

#include <convae/context.h>

/* Start from {context, budget}. */
struct arena {
    const convae_context *context;
    size_t budget;        /* The bytes that may still be taken. */
    size_t largest_file;  /* Of the data files that have added to the budget. */
    convae_status status; /* Of the first failure, after which nothing more is given. */
    struct block *blocks;
    char *spare;
    size_t spare_bytes;
};

/* Zeroed items. On failure: NULL, a message and the status. */
void *arena_new(struct arena *arena, size_t count, size_t item_bytes);

void *arena_copy(struct arena *arena, const void *from, size_t count, size_t item_bytes);

void arena_release(struct arena *arena);

/* Why the arena gave NULL. */
static inline convae_status arena_failure(const struct arena *arena)
{
    return arena->status == CONVAE_ERROR_LIMIT ? CONVAE_ERROR_LIMIT : CONVAE_ERROR_MEMORY;
}

/* Points `pointer` at `count` new items, or returns from the calling function. */
#define TAKE(pointer, arena, count)                                                                \
    do {                                                                                           \
        (pointer) = (typeof(pointer))arena_new(arena, count, sizeof(typeof(*(pointer))));          \
        if (!(pointer))                                                                            \
            return arena_failure(arena);                                                           \
    } while (0)

#endif
