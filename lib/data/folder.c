/* Listing a folder's data files, and choosing among them. */
#include "data/folder.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Enough for torchvision's ROOT/MNIST/raw. */
enum {
    SUBFOLDER_LEVELS = 2
};

static const char *last_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_beside(const convae_context *context, const char *path, const char *name)
{
    struct text text = {.context = context};
    text_append(&text, "%.*s%s", (int)(last_name(path) - path), path, name);
    return text_finish(&text);
}

struct naming path_naming(const char *path)
{
    return naming_add((struct naming){}, last_name(path));
}

bool path_is_folder(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

static convae_status add_file(struct folder *folder, const char *path, struct naming naming)
{
    const size_t bytes = strlen(path) + 1;
    struct found_file *file = memory_new(folder->context, 1, sizeof *file + bytes);
    if (!file)
        return CONVAE_ERROR_MEMORY;
    file->next = folder->files;
    file->naming = naming;
    memcpy(file->path, path, bytes);
    folder->files = file;
    return CONVAE_OK;
}

/* Many things end in .bin, so in a folder such a name must also give its split. */
static bool names_data(struct naming naming)
{
    return naming.format == FORMAT_CIFAR ? naming.split != NAMED_NO_SPLIT
                                         : naming.format != FORMAT_NONE;
}

static convae_status scan(struct folder *folder, const char *path, struct naming outer, int levels);

static convae_status visit(struct folder *folder, const char *path, struct naming outer, int levels)
{
    const struct naming naming = naming_add(outer, last_name(path));
    if (!path_is_folder(path))
        return names_data(naming) ? add_file(folder, path, naming) : CONVAE_OK;
    /* Some archives put each file in a folder of its own name, which says nothing new. */
    if (naming.format == FORMAT_IDX)
        return levels >= 0 ? scan(folder, path, outer, -1) : CONVAE_OK;
    return levels > 0 ? scan(folder, path, naming, levels - 1) : CONVAE_OK;
}

/* Passes over hidden names, and over folders that we may not list, such as lost+found. */
static convae_status scan(struct folder *folder, const char *path, struct naming outer, int levels)
{
    DIR *directory = opendir(path[0] ? path : ".");
    if (!directory)
        return errno == EACCES ? CONVAE_OK : file_fail("list", path);
    const char *slash = *last_name(path) ? "/" : "";
    convae_status status = CONVAE_OK;
    for (const struct dirent *entry; status == CONVAE_OK && (entry = readdir(directory));) {
        const bool is_clutter =
            entry->d_type == DT_REG && !names_data(naming_add(outer, entry->d_name));
        if (is_clutter || entry->d_name[0] == '.')
            continue;
        struct text text = {.context = folder->context};
        text_append(&text, "%s%s%s", path, slash, entry->d_name);
        char *inner = text_finish(&text);
        status = inner ? visit(folder, inner, outer, levels) : CONVAE_ERROR_MEMORY;
        memory_free(folder->context, inner);
    }
    closedir(directory);
    return status;
}

convae_status folder_list(struct folder *folder, const char *path)
{
    if (access(path, R_OK | X_OK) != 0)
        return file_fail("list", path);
    for (int levels = 0; levels <= SUBFOLDER_LEVELS && !folder->files; levels++)
        TRY(scan(folder, path, (struct naming){}, levels));
    return CONVAE_OK;
}

convae_status folder_list_beside(struct folder *folder, const char *path)
{
    char *parent = path_beside(folder->context, path, "");
    if (!parent)
        return CONVAE_ERROR_MEMORY;
    /* If the file has a folder of its own name, its labels have one next to that. */
    char *slash = strrchr(parent, '/');
    if (slash) {
        *slash = '\0';
        if (path_naming(parent).format == FORMAT_IDX)
            parent[last_name(parent) - parent] = '\0';
        else
            *slash = '/';
    }
    const convae_status status = scan(folder, parent, (struct naming){}, 0);
    memory_free(folder->context, parent);
    return status;
}

void folder_free(const struct folder *folder)
{
    for (struct found_file *file = folder->files, *next; file; file = next) {
        next = file->next;
        memory_free(folder->context, file);
    }
}

/* Earlier batches come first, and of two copies the one that is faster to read. */
static const struct found_file *better(const struct found_file *a, const struct found_file *b)
{
    if (!a)
        return b;
    if (a->naming.batch != b->naming.batch)
        return a->naming.batch < b->naming.batch ? a : b;
    if (a->naming.gzipped != b->naming.gzipped)
        return a->naming.gzipped ? b : a;
    return strcmp(a->path, b->path) < 0 ? a : b;
}

static bool same_data(struct naming a, struct naming b)
{
    return a.family == b.family && a.format == b.format && a.split == b.split;
}

static const struct found_file *best_of_split(const struct folder *folder, enum named_split split)
{
    const struct found_file *best = nullptr;
    for (const struct found_file *file = folder->files; file; file = file->next) {
        if (!file->naming.labels && file->naming.split == split)
            best = better(best, file);
    }
    return best;
}

/* IDX files come under two spellings, and batches in numbers. Two .npy files are two things. */
static const struct found_file *find_rival(const struct folder *folder,
                                           const struct found_file *chosen)
{
    const struct naming ours = chosen->naming;
    const struct found_file *rival = nullptr;
    for (const struct found_file *file = folder->files; file; file = file->next) {
        const struct naming theirs = file->naming;
        if (file == chosen || theirs.labels || theirs.split != ours.split)
            continue;
        if (!same_data(ours, theirs) ||
            (ours.format == FORMAT_NPY && ours.gzipped == theirs.gzipped))
            rival = better(rival, file);
    }
    return rival;
}

convae_status folder_find_samples(const struct folder *folder, const char *path, convae_split split,
                                  const struct found_file **samples)
{
    const bool test = split == CONVAE_SPLIT_TEST;
    const struct found_file *other = best_of_split(folder, test ? NAMED_TRAIN : NAMED_TEST);
    *samples = best_of_split(folder, test ? NAMED_TEST : NAMED_TRAIN);
    if (!*samples && other)
        return FAIL(CONVAE_ERROR_FORMAT,
                    "%s has no %s split; to use its %s split, name the file %s", path,
                    test ? "test" : "train", test ? "train" : "test", other->path);
    if (!*samples)
        *samples = best_of_split(folder, NAMED_NO_SPLIT);
    if (!*samples)
        return FAIL(
            CONVAE_ERROR_FORMAT,
            "%s holds %s: looked for images, IDX files such as train-images-idx3-ubyte, .npy "
            "files, CIFAR-10's binary version (data_batch_1.bin), and one CSV file named for the "
            "split, such as train.csv",
            path, folder->files ? "labels, but no samples" : "no data");
    const struct found_file *rival = find_rival(folder, *samples);
    if (rival)
        return FAIL(CONVAE_ERROR_FORMAT,
                    "%s holds more than one data set, such as %s and %s; name the file or the "
                    "subfolder to use",
                    path, (*samples)->path, rival->path);
    return CONVAE_OK;
}

const struct found_file *folder_find_labels(const struct folder *folder, struct naming samples)
{
    const struct found_file *best = nullptr;
    for (const struct found_file *file = folder->files; file; file = file->next) {
        if (file->naming.labels && same_data(file->naming, samples))
            best = better(best, file);
    }
    return best;
}

const struct found_file *folder_next_batch(const struct folder *folder, struct naming samples)
{
    const struct found_file *best = nullptr;
    for (const struct found_file *file = folder->files; file; file = file->next) {
        if (file->naming.batch > samples.batch && same_data(file->naming, samples))
            best = better(best, file);
    }
    return best;
}
