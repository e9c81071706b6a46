/* Handing out memory from blocks. */
#include "model/onnx/arena.h"

#include "core/memory.h"
#include "core/sizes.h"

#include <string.h>

enum {
    BLOCK_BYTES = 1 << 16
};

struct block {
    struct block *next;
    alignas(max_align_t) char bytes[];
};

static char *add_block(struct arena *arena, size_t bytes)
{
    if (bytes > arena->budget) {
        arena->status = FAIL(CONVAE_ERROR_LIMIT, "its constants and nodes would take memory out of "
                                                 "all proportion to the file's size");
        return nullptr;
    }
    struct block *block = memory_new(arena->context, 1, size_add(sizeof *block, bytes));
    if (!block) {
        arena->status = CONVAE_ERROR_MEMORY;
        return nullptr;
    }
    arena->budget -= bytes;
    block->next = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

void *arena_new(struct arena *arena, size_t count, size_t item_bytes)
{
    const size_t bytes = round_up(size_max(size_mul(count, item_bytes), 1), alignof(max_align_t));
    if (arena->status != CONVAE_OK)
        return nullptr;
    if (bytes > BLOCK_BYTES / 8)
        return add_block(arena, bytes);
    if (bytes > arena->spare_bytes) {
        arena->spare = add_block(arena, BLOCK_BYTES);
        if (!arena->spare)
            return nullptr;
        arena->spare_bytes = BLOCK_BYTES;
    }
    arena->spare_bytes -= bytes;
    return arena->spare + arena->spare_bytes;
}

void *arena_copy(struct arena *arena, const void *from, size_t count, size_t item_bytes)
{
    void *copy = arena_new(arena, count, item_bytes);
    return copy && count > 0 ? memcpy(copy, from, count * item_bytes) : copy;
}

void arena_release(struct arena *arena)
{
    while (arena->blocks) {
        struct block *block = arena->blocks;
        arena->blocks = block->next;
        memory_free(arena->context, block);
    }
}
