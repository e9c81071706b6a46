/* An image's class is the outermost of its folders that says something of it. */
#include "data/class_folders.h"

#include "core/error.h"
#include "core/memory.h"
#include "core/string_list.h"
#include "core/utf8.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define WRAPPING "train training test testing images image imgs img data dataset pictures photos"
#define NO_CLASS "unlabelled unlabeled"

struct name {
    char text[NAME_MAX + 1];
};

/* Moves `*path` past its first folder and gives that folder's name, which is empty at the file. */
static struct name take_folder(const char **path)
{
    struct name name = {};
    const char *slash = strchr(*path, '/');
    if (slash) {
        snprintf(name.text, sizeof name.text, "%.*s", (int)(slash - *path), *path);
        *path = slash + 1;
    }
    return name;
}

static struct name class_in(const char *path)
{
    struct name name;
    do
        name = take_folder(&path);
    while (name.text[0] && naming_is_among(name.text, WRAPPING));
    return name;
}

/* The bytes of the outer folders that all images share, short of the last that could be a class. */
static size_t shared_bytes(const struct image_list *list)
{
    const char *first = image_list_name(list, 0);
    const char *last = image_list_name(list, list->count - 1);
    size_t shared = 0;
    /* The list is sorted, so what its ends have in common, all have. */
    for (size_t at = 0; first[at] && first[at] == last[at]; at++) {
        if (first[at] == '/' &&
            (class_in(first + at + 1).text[0] || class_in(last + at + 1).text[0]))
            shared = at + 1;
    }
    return shared;
}

static convae_status find_classes(const struct image_list *list, const char **found, bool *any)
{
    const size_t shared = shared_bytes(list);
    for (size_t i = 0; i < list->count; i++) {
        const struct name name = class_in(image_list_name(list, i) + shared);
        if (!name.text[0] || naming_is_among(name.text, NO_CLASS))
            continue;
        if (!utf8_is_printable(name.text))
            return FAIL(CONVAE_ERROR_FORMAT,
                        "%s: its folder names a class, but not in printable UTF-8: rename it",
                        list->paths[i]);
        found[i] = memory_copy(list->context, name.text, strlen(name.text));
        if (!found[i])
            return CONVAE_ERROR_MEMORY;
        *any = true;
    }
    return CONVAE_OK;
}

convae_status class_folders_read(const struct image_list *list, const char ***texts)
{
    const char **found = memory_new(list->context, list->count, sizeof *found);
    if (!found)
        return CONVAE_ERROR_MEMORY;
    bool any = false;
    convae_status status = find_classes(list, found, &any);
    if (status == CONVAE_OK && any) {
        *texts = strings_copy(list->context, found, list->count);
        status = *texts ? CONVAE_OK : CONVAE_ERROR_MEMORY;
    }
    strings_free(list->context, found, list->count);
    return status;
}
