/* Lists of strings. */
#ifndef CONVAE_CORE_STRING_LIST_H
#define CONVAE_CORE_STRING_LIST_H

#include <convae/context.h>

/* Copies the strings into one block, for memory_free. Those that are NULL stay so. */
const char **strings_copy(const convae_context *context, const char *const *strings, size_t count);

/* Frees a list whose strings were each allocated apart. The list may be NULL. */
void strings_free(const convae_context *context, const char **strings, size_t count);

/* Sorts the strings by their bytes, drops repeats and NULLs, and returns how many are left. */
size_t strings_sort_distinct(const char **strings, size_t count);

/* The place of `string` among sorted ones, or `count` if it is not there. */
size_t strings_find(const char *const *sorted, size_t count, const char *string);

#endif
