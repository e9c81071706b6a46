/* All memory comes from a context's allocator, through here. */
#ifndef CONVAE_CORE_MEMORY_H
#define CONVAE_CORE_MEMORY_H

#include <convae/context.h>

/*
 * Zeroed memory for `count` items, aligned to a cache line, with a spare line after it so that
 * kernels may read a whole vector from any float inside. On failure: NULL, and a message.
 */
void *memory_new(const convae_context *context, size_t count, size_t item_bytes);

/* The same without zeroing, so that pages which are never written are never resident. */
void *memory_new_raw(const convae_context *context, size_t count, size_t item_bytes);

/* A copy of `bytes` bytes, followed by a zero byte so that it can be a string. */
void *memory_copy(const convae_context *context, const void *from, size_t bytes);

void memory_free(const convae_context *context, void *memory);

/* The most bytes that the process may map, or SIZE_MAX. */
size_t memory_address_limit(void);

#endif
