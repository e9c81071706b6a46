/* CIFAR-10's binary batches: records of a label byte and three planes of 32x32 bytes. */
#include "data/cifar.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/utf8.h"
#include "data/folder.h"
#include "data/handle.h"

#include <string.h>
#include <unistd.h>

enum {
    RECORD_BYTES = 1 + 3 * 32 * 32,
    RECORDS_AT_ONCE = 8,
    CIFAR_CLASSES = 10,
    /* A label is one byte. */
    NAMES_LIMIT = 256,
    NAMES_FILE_LIMIT = 1 << 16,
};

/* Cuts `text` into its lines that are not blank, and counts them. */
static size_t split_names(char *text, const char **names)
{
    size_t count = 0;
    char *rest;
    for (char *line = strtok_r(text, "\r\n", &rest); line && count < NAMES_LIMIT;
         line = strtok_r(nullptr, "\r\n", &rest)) {
        while (utf8_space_bytes(line) > 0)
            line += utf8_space_bytes(line);
        size_t length = strlen(line);
        while (length > 0 && strchr(" \t", line[length - 1]))
            line[--length] = '\0';
        if (length > 0)
            names[count++] = line;
    }
    return count;
}

static convae_status read_names(const char *path, struct store *store, convae_dataset *dataset)
{
    if (access(path, F_OK) != 0)
        return CONVAE_OK;
    size_t length;
    TRY(file_read_all(store->context, path, NAMES_FILE_LIMIT, &store->class_text, &length));
    if (strlen(store->class_text) < length || !utf8_is_valid(store->class_text))
        return FAIL(CONVAE_ERROR_FORMAT, "%s is not UTF-8 text", path);
    store->class_names = memory_new(store->context, NAMES_LIMIT, sizeof *store->class_names);
    if (!store->class_names)
        return CONVAE_ERROR_MEMORY;
    dataset->class_name_count = split_names(store->class_text, store->class_names);
    dataset->class_names = dataset->class_name_count > 0 ? store->class_names : nullptr;
    return CONVAE_OK;
}

static convae_status find_names(struct store *store, convae_dataset *dataset)
{
    char *path = path_beside(store->context, store->name, "batches.meta.txt");
    const convae_status status = path ? read_names(path, store, dataset) : CONVAE_ERROR_MEMORY;
    memory_free(store->context, path);
    return status;
}

static convae_status take_record(const uint8_t *record, size_t sample, const struct store *store,
                                 convae_dataset *dataset)
{
    const size_t classes = dataset->class_names ? dataset->class_name_count : CIFAR_CLASSES;
    if (record[0] >= classes)
        return FAIL(CONVAE_ERROR_FORMAT,
                    "%s: the label of sample %zu (from 0) is %d, but %s has %zu classes",
                    store->name, sample, record[0],
                    dataset->class_names ? "batches.meta.txt" : "CIFAR-10", classes);
    dataset->labels[sample] = record[0];
    if (share_has(store->share, sample))
        memcpy(store_room(store, sample), record + 1, store->stride);
    return CONVAE_OK;
}

static convae_status take_records(int descriptor, struct store *store, convae_dataset *dataset)
{
    TRY(find_names(store, dataset));
    uint8_t records[RECORDS_AT_ONCE][RECORD_BYTES];
    for (size_t first = 0; first < store->count; first += RECORDS_AT_ONCE) {
        const size_t count = size_min(RECORDS_AT_ONCE, store->count - first);
        TRY(file_read_at(descriptor, store->name, first * RECORD_BYTES, count * RECORD_BYTES,
                         records));
        store_touch(store, sizeof records);
        for (size_t i = 0; i < count; i++)
            TRY(take_record(records[i], first + i, store, dataset));
    }
    return CONVAE_OK;
}

static convae_status read_records(int descriptor, struct share share, struct store *store,
                                  convae_dataset **dataset)
{
    store->share = share;
    store->holds_images = true;
    TRY(store_allocate(store));
    convae_dataset *made;
    TRY(dataset_of_store(store, &made));
    return dataset_hand_over(take_records(descriptor, store, made), made, dataset);
}

static convae_status check_length(const char *path, size_t length)
{
    if (length > 0 && length % RECORD_BYTES == 0)
        return CONVAE_OK;
    if (length > 0 && length % (RECORD_BYTES + 1) == 0)
        return FAIL(
            CONVAE_ERROR_FORMAT,
            "%s has two labels per image, as CIFAR-100 does; only CIFAR-10's layout is read", path);
    return FAIL(CONVAE_ERROR_FORMAT,
                "%s is cut short, or is no CIFAR-10 batch: it has %zu bytes, and a record has %d",
                path, length, RECORD_BYTES);
}

convae_status cifar_read(convae_context *context, const char *path, struct share share,
                         convae_dataset **dataset)
{
    int descriptor;
    size_t length;
    TRY(file_open(path, &descriptor, &length));
    struct store *store = nullptr;
    convae_status status = check_length(path, length);
    if (status == CONVAE_OK)
        status = store_new(context, path, length / RECORD_BYTES, (convae_shape){3, 32, 32},
                           CONVAE_TYPE_UINT8, &store);
    if (status == CONVAE_OK)
        status = read_records(descriptor, share, store, dataset);
    store_release(store);
    close(descriptor);
    return status;
}
