/* An image's class is the outermost of its folders that says something of it. */
#include "data/class_folders.h"

#include "core/memory.h"
#include "core/sizes.h"
#include "core/string_list.h"
#include "core/text.h"
#include "core/utf8.h"

#include <string.h>

#define SPLITS TRAIN_WORDS " " TEST_WORDS
#define WRAPPING SPLITS " " WRAPPING_WORDS

/* Beside other classes, even "photos" or "train" is one, if the images lie right in it. */
static struct folder_name class_in(const char *path, bool has_siblings)
{
    struct folder_name name;
    while (naming_take_folder(&path, "/", &name) && naming_is_among(name.text, WRAPPING) &&
           (!has_siblings || strchr(path, '/')))
        continue;
    return name;
}

static bool has_class(const char *path)
{
    return class_in(path, false).text[0];
}

/* The outer folders that all images with a class share, short of the last that could be one. */
struct shared {
    const char *path; /* NULL if no image has a class. */
    size_t bytes, depth;
};

static struct shared find_shared(const struct image_list *list)
{
    const char *first = nullptr, *last = nullptr;
    for (size_t i = 0; i < list->count; i++) {
        if (has_class(image_list_name(list, i)) &&
            !naming_is_unlabelled(image_list_name(list, i))) {
            last = image_list_name(list, i);
            first = first ? first : last;
        }
    }
    struct shared shared = {.path = first};
    /* The list is sorted, so what its ends have in common, all have. */
    for (size_t at = 0, depth = 0; first && first[at] && first[at] == last[at]; at++) {
        depth += first[at] == '/';
        if (first[at] == '/' && (has_class(first + at + 1) || has_class(last + at + 1)))
            shared = (struct shared){first, at + 1, depth};
    }
    return shared;
}

/* A class's name is UTF-8, so any other byte becomes its number, as in a web address. */
static char *spell(const convae_context *context, const char *name)
{
    struct text text = {.context = context};
    while (*name) {
        const size_t bytes = utf8_printable_bytes(name);
        if (bytes > 0)
            text_append(&text, "%.*s", (int)bytes, name);
        else
            text_append(&text, "%%%02X", (unsigned char)*name);
        name += size_max(bytes, 1);
    }
    return text_finish(&text);
}

/* A split's word names a class in any folder but the split's own, however deep the images lie. */
static struct folder_name class_of(const struct image_list *list, struct shared shared,
                                   const char *path)
{
    if (strncmp(path, shared.path, shared.bytes) != 0 || naming_is_unlabelled(path))
        return (struct folder_name){};
    struct folder_name outermost;
    const char *inside = path + shared.bytes;
    naming_take_folder(&inside, "/", &outermost);
    if (shared.depth + 1 == list->split_depth &&
        naming_read_folder(outermost.text).role != FOLDER_PLAIN)
        return class_in(inside, true);
    return naming_is_among(outermost.text, SPLITS) ? outermost
                                                   : class_in(path + shared.bytes, true);
}

static convae_status find_classes(const struct image_list *list, const char **found, bool *any)
{
    const struct shared shared = find_shared(list);
    for (size_t i = 0; shared.path && i < list->count; i++) {
        const struct folder_name name = class_of(list, shared, image_list_name(list, i));
        if (!name.text[0])
            continue;
        found[i] = spell(list->context, name.text);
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
