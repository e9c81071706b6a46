/* All memory comes from a context's allocator, through here. */
#include "core/memory.h"

#include "core/context.h"
#include "core/sizes.h"

#include <string.h>
#include <sys/resource.h>

/* The allocator promises no more than malloc, so we align, and keep its pointer just before ours.
 */
void *memory_new_raw(const convae_context *context, size_t count, size_t item_bytes)
{
    const size_t bytes = size_mul(count, item_bytes);
    const size_t padded = size_add(bytes, sizeof(void *) + (size_t)2 * LINE_BYTES);
    char *block =
        padded < PTRDIFF_MAX ? context->options.allocate(context->options.user, padded) : nullptr;
    if (!block) {
        error_set("out of memory: %zu items of %zu bytes were needed", count, item_bytes);
        return nullptr;
    }
    char *memory = block + sizeof block;
    memory += -(uintptr_t)memory % LINE_BYTES;
    memcpy(memory - sizeof block, (void *)&block, sizeof block);
    memset(memory + bytes, 0, LINE_BYTES);
    return memory;
}

void *memory_new(const convae_context *context, size_t count, size_t item_bytes)
{
    void *memory = memory_new_raw(context, count, item_bytes);
    return memory ? memset(memory, 0, count * item_bytes) : nullptr;
}

void *memory_copy(const convae_context *context, const void *from, size_t bytes)
{
    void *memory = memory_new_raw(context, bytes, 1);
    return memory && bytes > 0 ? memcpy(memory, from, bytes) : memory;
}

void memory_free(const convae_context *context, void *memory)
{
    if (!memory)
        return;
    void *block;
    memcpy((void *)&block, (char *)memory - sizeof block, sizeof block);
    context->options.release(context->options.user, block);
}

size_t memory_address_limit(void)
{
    static_assert(RLIM_INFINITY == SIZE_MAX);
    struct rlimit all = {RLIM_INFINITY, RLIM_INFINITY}, writable = all;
    getrlimit(RLIMIT_AS, &all);
    getrlimit(RLIMIT_DATA, &writable);
    return size_min(all.rlim_cur, writable.rlim_cur);
}
