/* Naming each sample's picture after its file, in the same subfolders. */
#include "gallery.h"

#include "output.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct identity {
    dev_t device;
    ino_t inode;
};

struct gallery {
    const struct call *call;
    size_t count;
    char **paths, **sorted;
    struct identity *inputs; /* Sorted. */
};

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static int compare_identities(const void *a, const void *b)
{
    const struct identity *first = a, *second = b;
    if (first->device != second->device)
        return first->device > second->device ? 1 : -1;
    return (first->inode > second->inode) - (first->inode < second->inode);
}

/* All zero if there is no such file. */
static struct identity identity_of(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 ? (struct identity){facts.st_dev, facts.st_ino}
                                   : (struct identity){};
}

/* For free. NULL if memory ran out. */
static char *output_path(const struct call *call, size_t sample)
{
    const char *file = convae_dataset_file(call->data, sample);
    const char *folder = call->output, *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    char *path;
    if (!file)
        return asprintf(&path, "%s%s%06zu.png", folder, slash, sample) < 0 ? nullptr : path;
    const char *dot = strrchr(file, '.');
    const int stem = (int)(dot && !strchr(dot, '/') ? (size_t)(dot - file) : strlen(file));
    return asprintf(&path, "%s%s%.*s.png", folder, slash, stem, file) < 0 ? nullptr : path;
}

/* DATA may be the one file itself. */
static bool note_input(const struct gallery *gallery, size_t sample)
{
    const struct call *call = gallery->call;
    const char *file = convae_dataset_file(call->data, sample);
    char *path;
    if (asprintf(&path, "%s/%s", call->operands[1], file ? file : "") < 0)
        return false;
    const struct identity found = identity_of(path);
    gallery->inputs[sample] = found.inode ? found : identity_of(call->operands[1]);
    free(path);
    return true;
}

static outcome name_outputs(const struct gallery *gallery)
{
    for (size_t sample = 0; sample < gallery->count; sample++) {
        gallery->sorted[sample] = gallery->paths[sample] = output_path(gallery->call, sample);
        if (!gallery->paths[sample] || !note_input(gallery, sample))
            return failure("out of memory for the names of the outputs");
    }
    qsort(gallery->sorted, gallery->count, sizeof *gallery->sorted, compare_paths);
    qsort(gallery->inputs, gallery->count, sizeof *gallery->inputs, compare_identities);
    for (size_t i = 0; i < gallery->count; i++) {
        const char *path = gallery->sorted[i];
        if (i > 0 && strcmp(path, gallery->sorted[i - 1]) == 0)
            return failure("two images differ only in their extension, and would both be written "
                           "to %s: rename one",
                           path);
        const struct identity old = identity_of(path);
        if (old.inode &&
            bsearch(&old, gallery->inputs, gallery->count, sizeof old, compare_identities))
            return wrong_call(gallery->call, "-o would overwrite the input %s", path);
    }
    return SUCCESS;
}

static outcome make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        const outcome result =
            mkdir(path, 0777) == 0 || errno == EEXIST
                ? SUCCESS
                : failure("cannot make the folder %s: %s", path, strerror(errno));
        *slash = '/';
        TRY(result);
    }
    return SUCCESS;
}

static outcome write_all(const struct gallery *gallery, gallery_writer *write)
{
    TRY(name_outputs(gallery));
    for (size_t sample = 0; sample < gallery->count; sample++) {
        TRY(make_folders(gallery->paths[sample]));
        TRY(checked(convae_path_check_writable(gallery->call->context, gallery->paths[sample])));
        TRY(write(gallery->call, sample, gallery->paths[sample]));
    }
    return SUCCESS;
}

outcome gallery_fill(const struct call *call, gallery_writer *write)
{
    const size_t count = call->data_info.samples;
    const struct gallery gallery = {call, count, calloc(count, sizeof(char *)),
                                    calloc(count, sizeof(char *)),
                                    calloc(count, sizeof(struct identity))};
    const outcome result = gallery.paths && gallery.sorted && gallery.inputs
                               ? write_all(&gallery, write)
                               : failure("out of memory for the names of the outputs");
    for (size_t sample = 0; gallery.paths && sample < count; sample++)
        free(gallery.paths[sample]);
    free(gallery.paths);
    free(gallery.sorted);
    free(gallery.inputs);
    return result;
}
