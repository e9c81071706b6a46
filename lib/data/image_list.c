/* Listing the image files of a folder, and matching names to them. */
#include "data/image_list.h"

#include "core/error.h"
#include "core/file.h"
#include "core/memory.h"
#include "core/string_list.h"
#include "core/text.h"
#include "core/utf8.h"
#include "data/folder.h"
#include "data/image_file.h"
#include "data/split_folders.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    /* Each level of folders takes some stack, and a file descriptor. */
    DEPTH_LIMIT = 64
};

size_t image_extension_bytes(const char *name)
{
    /* Formats without a decoder count too, so that their files are refused, not passed over. */
    const char *dot = strrchr(name, '.');
    const bool known =
        dot && naming_is_among(dot + 1, "png jpg jpeg jpe jfif tif tiff bmp pnm pbm pgm ppm "
                                        "gif webp heic heif avif jp2 jxl");
    return known ? strlen(dot) : 0;
}

bool path_is_image(const char *path)
{
    return image_extension_bytes(path) > 0 || image_has_signature(path);
}

static convae_status add_path(struct image_list *list, const char *path)
{
    TRY(check_sample_count(list->count + 1));
    if (list->count == list->capacity) {
        const char **more = memory_new(list->context, 2 * list->count + 64, sizeof *more);
        if (!more)
            return CONVAE_ERROR_MEMORY;
        for (size_t i = 0; i < list->count; i++)
            more[i] = list->paths[i];
        memory_free(list->context, list->paths);
        list->paths = more;
        list->capacity = 2 * list->count + 64;
    }
    list->paths[list->count] = memory_copy(list->context, path, strlen(path));
    return list->paths[list->count++] ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

/* The folders that a walk is inside of, so that a link cannot lead it in a circle. */
struct trail {
    const struct trail *outer;
    size_t depth;
    struct stat facts;
};

static bool leads_back(const struct trail *trail)
{
    for (const struct trail *outer = trail->outer; outer; outer = outer->outer) {
        if (outer->facts.st_dev == trail->facts.st_dev &&
            outer->facts.st_ino == trail->facts.st_ino)
            return true;
    }
    return false;
}

/* What systems leave in folders, which may hold thumbnails and deleted images. */
static bool is_clutter(const char *name)
{
    static const char *const names[] = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "lost+found",
                                        "System Volume Information"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return name[0] == '.';
}

static convae_status walk(struct image_list *list, const char *folder, const struct trail *outer);

static convae_status visit(struct image_list *list, const char *folder, const struct dirent *entry,
                           const struct trail *trail)
{
    struct text text = {.context = list->context};
    text_append(&text, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                entry->d_name);
    char *path = text_finish(&text);
    convae_status status = path ? CONVAE_OK : CONVAE_ERROR_MEMORY;
    if (path && entry->d_type != DT_REG && path_is_folder(path))
        status = walk(list, path, trail);
    else if (path && path_is_image(path))
        status = add_path(list, path);
    memory_free(list->context, path);
    return status;
}

static convae_status walk(struct image_list *list, const char *folder, const struct trail *outer)
{
    struct trail trail = {outer, .depth = outer ? outer->depth + 1 : 0};
    if (trail.depth > DEPTH_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "folders go past the limit of %d levels, in %s",
                    DEPTH_LIMIT, folder);
    if (stat(folder, &trail.facts) == 0 && leads_back(&trail))
        return CONVAE_OK;
    DIR *directory = opendir(folder);
    if (!directory)
        return file_fail("list", folder);
    convae_status status = CONVAE_OK;
    for (const struct dirent *entry; status == CONVAE_OK && (entry = readdir(directory));) {
        if (!is_clutter(entry->d_name))
            status = visit(list, folder, entry, &trail);
    }
    closedir(directory);
    return status;
}

static bool is_slash(char character)
{
    return character == '/' || character == '\\';
}

/* A file's own name, or a folder's, within a path. */
struct part {
    const char *start;
    size_t length;
};

static struct part part_before(const char *path, const char *end)
{
    while (end > path && is_slash(end[-1]))
        end--;
    const char *start = end;
    while (start > path && !is_slash(start[-1]))
        start--;
    return (struct part){start, (size_t)(end - start)};
}

convae_status image_list_fill(struct image_list *list, const char *path, convae_split split)
{
    const size_t length = strlen(path);
    const char *own_name = part_before(path, path + length).start;
    if (!path_is_folder(path)) {
        list->folder_bytes = (size_t)(own_name - path);
        return add_path(list, path);
    }
    list->folder_bytes = length + (path[length - 1] != '/');
    TRY(walk(list, path, nullptr));
    if (list->count == 0)
        return CONVAE_OK;
    strings_sort_distinct(list->paths, list->count);
    struct folder_name folder;
    naming_take_folder(&(const char *){list->paths[0] + (own_name - path)}, "/", &folder);
    list->split = naming_add((struct naming){}, folder.text).split;
    return split_folders_keep(list, path, split);
}

void image_list_free(const struct image_list *list)
{
    strings_free(list->context, list->paths, list->count);
    memory_free(list->context, list->by_stem);
}

/* Stems compare first, and then each folder outwards, so that names which end alike lie together.
 */
struct likeness {
    int order;
    size_t parts; /* That are alike. */
};

static struct part stem_of(const char *path)
{
    return part_before(path, path + strlen(path) - image_extension_bytes(path));
}

static struct likeness liken(const char *a, const char *b)
{
    struct likeness likeness = {};
    for (struct part x = stem_of(a), y = stem_of(b); x.length || y.length; likeness.parts++) {
        likeness.order = x.length == y.length ? utf8_order_alike(x.start, y.start, x.length)
                                              : (x.length > y.length) - (x.length < y.length);
        if (likeness.order != 0)
            break;
        x = part_before(a, x.start);
        y = part_before(b, y.start);
    }
    return likeness;
}

static int compare_stems(const void *a, const void *b)
{
    return liken(**(const char *const *const *)a, **(const char *const *const *)b).order;
}

convae_status image_list_index(struct image_list *list)
{
    list->by_stem = memory_new_raw(list->context, list->count, sizeof *list->by_stem);
    if (!list->by_stem)
        return CONVAE_ERROR_MEMORY;
    for (size_t i = 0; i < list->count; i++)
        list->by_stem[i] = &list->paths[i];
    qsort(list->by_stem, list->count, sizeof *list->by_stem, compare_stems);
    return CONVAE_OK;
}

/* 0 for no fit. More folders in common count most, then the very letters, then the plainer path. */
static size_t rate_fit(const struct image_list *list, const char *path, const char *name)
{
    const size_t parts = liken(path, name).parts;
    const struct part ours = stem_of(path), theirs = stem_of(name);
    if (parts == 0 || !utf8_starts_alike(ours.start, theirs.start, strlen(theirs.start)))
        return 0;
    const bool same_letters = strncmp(ours.start, theirs.start, strlen(theirs.start)) == 0;
    return 4 * parts + 2 * (size_t)same_letters + (ours.start == path + list->folder_bytes);
}

/* The first place in `by_stem` whose path does not come before `name`. */
static size_t place_of(const struct image_list *list, const char *name)
{
    struct range range = {0, list->count};
    while (range.first < range.end) {
        const size_t middle = range.first + range_length(range) / 2;
        if (liken(*list->by_stem[middle], name).order < 0)
            range.first = middle + 1;
        else
            range.end = middle;
    }
    return range.first;
}

/* The most parts that any path has in common with the name, which would lie at `place`. */
static size_t most_parts_alike(const struct image_list *list, const char *name, size_t place)
{
    const size_t before = place > 0 ? liken(*list->by_stem[place - 1], name).parts : 0;
    const size_t after = place < list->count ? liken(*list->by_stem[place], name).parts : 0;
    return size_max(before, after);
}

bool image_list_has_whole(const struct image_list *list, const char *name)
{
    return most_parts_alike(list, name, place_of(list, name)) == liken(name, name).parts;
}

struct image_match image_list_find(const struct image_list *list, const char *name)
{
    const size_t place = place_of(list, name);
    const size_t parts = size_max(most_parts_alike(list, name, place), 1);
    size_t at = place;
    while (at > 0 && liken(*list->by_stem[at - 1], name).parts == parts)
        at--;

    struct image_match match = {list->count, list->count};
    size_t best_fit = 0;
    for (; at < list->count && liken(*list->by_stem[at], name).parts == parts; at++) {
        const size_t fit = rate_fit(list, *list->by_stem[at], name);
        const size_t index = (size_t)(list->by_stem[at] - list->paths);
        if (fit > best_fit)
            match = (struct image_match){index, list->count};
        else if (fit > 0 && fit == best_fit)
            match.rival = index;
        best_fit = size_max(best_fit, fit);
    }
    return match;
}
