/* Copying, sorting and searching lists of strings. */
#include "core/string_list.h"

#include "core/memory.h"
#include "core/sizes.h"

#include <stdlib.h>
#include <string.h>

const char **strings_copy(const convae_context *context, const char *const *strings, size_t count)
{
    size_t bytes = size_mul(count, sizeof(char *));
    for (size_t i = 0; i < count; i++)
        bytes = size_add(bytes, strings[i] ? strlen(strings[i]) + 1 : 0);
    const char **copies = memory_new(context, bytes, 1);
    if (!copies)
        return nullptr;
    char *characters = (char *)(copies + count);
    for (size_t i = 0; i < count; i++) {
        if (strings[i]) {
            copies[i] = characters;
            characters = stpcpy(characters, strings[i]) + 1;
        }
    }
    return copies;
}

static int compare(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

size_t strings_sort_distinct(const char **strings, size_t count)
{
    size_t present = 0;
    for (size_t i = 0; i < count; i++) {
        if (strings[i])
            strings[present++] = strings[i];
    }
    qsort(strings, present, sizeof *strings, compare);
    size_t kept = 0;
    for (size_t i = 0; i < present; i++) {
        if (kept == 0 || strcmp(strings[kept - 1], strings[i]) != 0)
            strings[kept++] = strings[i];
    }
    return kept;
}

size_t strings_find(const char *const *sorted, size_t count, const char *string)
{
    const char *const *found = bsearch(&string, sorted, count, sizeof *sorted, compare);
    return found ? (size_t)(found - sorted) : count;
}

void strings_free(const convae_context *context, const char **strings, size_t count)
{
    for (size_t i = 0; strings && i < count; i++)
        memory_free(context, (void *)strings[i]);
    memory_free(context, strings);
}
