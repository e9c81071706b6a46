/* The files that a data set came from. */
#include "core/error.h"
#include "data/handle.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

const char *convae_dataset_file(const convae_dataset *dataset, size_t sample)
{
    if (!dataset || sample >= dataset->count)
        return nullptr;
    const struct sample_address address = dataset->inputs.addresses[sample];
    const struct store *store = dataset->inputs.stores[address.store];
    if (store->lender)
        return convae_dataset_file(store->lender, address.index);
    return store->files ? store->files[address.index] : nullptr;
}

convae_status dataset_locate(const convae_dataset *dataset, size_t sample, convae_status status)
{
    const char *file = status == CONVAE_OK ? nullptr : convae_dataset_file(dataset, sample);
    if (file)
        error_locate("%s", file);
    else if (status != CONVAE_OK)
        error_locate("sample %u (from 0)", dataset->inputs.addresses[sample].index);
    return status;
}

static bool names_file(int folder, const char *name, const struct stat *file)
{
    struct stat facts;
    return name && fstatat(folder, name, &facts, 0) == 0 && facts.st_dev == file->st_dev &&
           facts.st_ino == file->st_ino;
}

static bool lists_file(const struct store *store, const struct stat *file)
{
    const int folder = store->files ? open(store->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0)
        return false;
    bool found = false;
    for (size_t i = 0; i < store->count && !found; i++)
        found = names_file(folder, store->files[i], file);
    close(folder);
    return found;
}

static bool store_came_from(const struct store *store, const struct stat *file)
{
    return names_file(AT_FDCWD, store->name, file) ||
           names_file(AT_FDCWD, store->labels_path, file) || lists_file(store, file);
}

int convae_dataset_came_from(const convae_dataset *dataset, const char *path)
{
    struct stat file;
    if (!dataset || !path || stat(path, &file) != 0)
        return 0;
    const struct sample_list *const lists[] = {&dataset->inputs, &dataset->targets};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        for (size_t i = 0; i < lists[list]->store_count; i++) {
            const struct store *store = lists[list]->stores[i];
            if (store_came_from(store, &file) || convae_dataset_came_from(store->lender, path))
                return 1;
        }
    }
    return 0;
}
