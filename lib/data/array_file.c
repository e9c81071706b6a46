/* Turning the array of an IDX or .npy file into samples or labels. */
#include "data/array_file.h"

#include "core/context.h"
#include "data/handle.h"

#include <string.h>

enum {
    CHUNK_VALUES = 1024
};

/* Files that people take for data, and what to tell them. */
static const struct {
    const char *start, *advice;
} other_formats[] = {
    {"PK\3\4", "it is a zip or .npz archive, so unpack it first"},
    {"\x80", "it looks like a Python pickle; of CIFAR-10, take the binary version"},
    {"vers", "it looks like a Git LFS pointer, not the data itself"},
    {"<!", "it looks like a web page, so its download may have failed"},
    {"<htm", "it looks like a web page, so its download may have failed"},
    {"\x1F\x8B", "it has been gzipped twice"},
    {"", "the formats are IDX, .npy, CIFAR-10's .bin, images, and CSV named .csv, .tsv or .txt"},
};

static convae_status refuse_format(const char *path, const uint8_t *signature)
{
    size_t i = 0;
    while (memcmp(signature, other_formats[i].start, strlen(other_formats[i].start)) != 0)
        i++;
    return FAIL(CONVAE_ERROR_FORMAT, "%s is not in a known data format: %s", path,
                other_formats[i].advice);
}

static size_t value_count(const struct array_file *file)
{
    size_t count = 1;
    for (size_t axis = 0; axis < file->rank; axis++)
        count = size_mul(count, file->dimensions[axis]);
    return count;
}

static convae_status read_header(struct array_file *file)
{
    const char *path = file->stream.path;
    uint8_t signature[SIGNATURE_BYTES];
    TRY(stream_read(&file->stream, sizeof signature, signature));
    if (idx_recognises(signature))
        TRY(idx_read_header(signature, file));
    else if (npy_recognises(signature))
        TRY(npy_read_header(file));
    else
        return refuse_format(path, signature);

    if (file->rank == 0 || file->rank > ARRAY_RANK_LIMIT)
        return FAIL(CONVAE_ERROR_FORMAT,
                    "%s has %zu dimensions, but data has 1 to %d, with the samples first", path,
                    file->rank, ARRAY_RANK_LIMIT);
    if (value_count(file) == 0)
        return FAIL(CONVAE_ERROR_FORMAT, "%s holds an empty array", path);
    return stream_expect(&file->stream, size_mul(value_count(file), file->type.bytes));
}

/* Walks through a file's values, knowing where each belongs in C order. */
struct walk {
    size_t position;
    size_t index[ARRAY_RANK_LIMIT], stride[ARRAY_RANK_LIMIT];
};

static struct walk walk_start(const struct array_file *file)
{
    struct walk walk = {};
    size_t stride = 1;
    for (size_t axis = file->rank; axis-- > 0; stride *= file->dimensions[axis])
        walk.stride[axis] = stride;
    return walk;
}

static void walk_on(const struct array_file *file, struct walk *walk)
{
    if (!file->fortran_order) {
        walk->position++;
        return;
    }
    for (size_t axis = 0; axis < file->rank; axis++) {
        walk->position += walk->stride[axis];
        if (++walk->index[axis] < file->dimensions[axis])
            return;
        walk->position -= walk->index[axis] * walk->stride[axis];
        walk->index[axis] = 0;
    }
}

typedef convae_status value_sink(const struct array_file *file, void *into, size_t position,
                                 double value);

static convae_status decode_values(struct array_file *file, value_sink *sink, void *into)
{
    uint8_t chunk[CHUNK_VALUES * sizeof(double)] = {};
    struct walk walk = walk_start(file);
    for (size_t left = value_count(file); left > 0;) {
        const size_t count = size_min(left, CHUNK_VALUES);
        TRY(stream_read(&file->stream, count * file->type.bytes, chunk));
        for (size_t i = 0; i < count; i++) {
            const double value = number_decode(file->type, chunk + i * file->type.bytes);
            TRY(sink(file, into, walk.position, value));
            walk_on(file, &walk);
        }
        left -= count;
    }
    return CONVAE_OK;
}

/* Signed and wide integers have no range to scale by. They are usually bytes in a wider type. */
static bool has_no_scale(struct number_type type)
{
    return type.kind == NUMBER_SIGNED || (type.kind == NUMBER_UNSIGNED && type.bytes > 2);
}

static convae_type stored_type(struct number_type type)
{
    if (type.kind == NUMBER_FLOAT)
        return CONVAE_TYPE_FLOAT32;
    return type.kind == NUMBER_UNSIGNED && type.bytes == 2 ? CONVAE_TYPE_UINT16 : CONVAE_TYPE_UINT8;
}

/* Values or bytes. */
constexpr size_t TOUCHED_AT_ONCE = (size_t)1 << 20;

static convae_status keep_value(const struct array_file *file, void *into, size_t position,
                                double value)
{
    const struct store *store = into;
    const size_t sample = position / shape_values(store->shape);
    const size_t at = position % shape_values(store->shape);
    if (position % TOUCHED_AT_ONCE == 0)
        store_touch(store, TOUCHED_AT_ONCE * type_bytes(store->type));
    if (!share_has(store->share, sample))
        return CONVAE_OK;
    void *room = store_room(store, sample);
    if (store->type == CONVAE_TYPE_FLOAT32)
        ((float *)room)[at] = (float)value;
    else if (store->type == CONVAE_TYPE_UINT16)
        ((uint16_t *)room)[at] = (uint16_t)value;
    else if (value >= 0 && value <= UINT8_MAX)
        ((uint8_t *)room)[at] =
            (uint8_t)(file->type.kind == NUMBER_BOOLEAN ? value * UINT8_MAX : value);
    else
        return FAIL(CONVAE_ERROR_FORMAT,
                    "%s: sample %zu (from 0) holds %.0f, but signed and wide integers are read as "
                    "pixels from 0 to 255; save the array as float32, uint8 or uint16",
                    store->name, sample, value);
    return CONVAE_OK;
}

static convae_status copy_bytes(struct stream *stream, size_t bytes, const struct store *store,
                                char *room)
{
    for (size_t at = 0; at < bytes; at += TOUCHED_AT_ONCE) {
        const size_t count = size_min(TOUCHED_AT_ONCE, bytes - at);
        store_touch(store, count);
        TRY(stream_read(stream, count, room + at));
    }
    return CONVAE_OK;
}

static convae_status copy_values(struct array_file *file, const struct store *store)
{
    const size_t run = store->share.step == 1 ? store->count : 1;
    for (size_t sample = 0; sample < store->count; sample += run)
        TRY(share_has(store->share, sample)
                ? copy_bytes(&file->stream, run * store->stride, store, store_room(store, sample))
                : stream_skip(&file->stream, store->stride));
    return CONVAE_OK;
}

static convae_status fill_store(struct array_file *file, struct store *store)
{
    const struct number_type type = file->type;
    const bool lies_as_stored =
        !file->fortran_order && !has_no_scale(type) && type.kind != NUMBER_BOOLEAN &&
        type.bytes == type_bytes(store->type) && (type.bytes == 1 || !type.big_endian);
    TRY(store_allocate(store));
    if (store->own.spill && file->fortran_order)
        return FAIL(CONVAE_ERROR_LIMIT,
                    "%s does not fit in memory, and an array in Fortran order cannot stream: save "
                    "it in C order",
                    store->name);
    TRY(lies_as_stored ? copy_values(file, store) : decode_values(file, keep_value, store));
    TRY(stream_finish(&file->stream));
    if (has_no_scale(type))
        context_log(store->context, "%s: its integers are read as pixels from 0 to 255",
                    store->name);
    return store_check_finite(store);
}

static convae_shape sample_shape(const struct array_file *file)
{
    uint32_t sizes[] = {1, 1, 1};
    /* N, H, W has no channels, and N, features has nothing else. */
    const size_t first = file->rank == 3 ? 1 : 0;
    for (size_t axis = 1; axis < file->rank; axis++)
        sizes[first + axis - 1] = (uint32_t)size_min(file->dimensions[axis], UINT32_MAX);
    return (convae_shape){sizes[0], sizes[1], sizes[2]};
}

static convae_status read_samples(convae_context *context, struct array_file *file, bool as_targets,
                                  struct share share, convae_dataset **dataset)
{
    const char *path = file->stream.path;
    TRY(read_header(file));
    if (file->is_idx && file->rank == 1 && file->type.kind != NUMBER_FLOAT)
        return FAIL(CONVAE_ERROR_FORMAT, "%s holds labels, not images", path);
    if (as_targets && has_no_scale(file->type))
        return FAIL(CONVAE_ERROR_FORMAT,
                    "%s holds signed or wide integers: give classes as labels, and save targets "
                    "as float32, or as uint8 if they are pixels",
                    path);
    struct store *store;
    TRY(store_new(context, path, file->dimensions[0], sample_shape(file), stored_type(file->type),
                  &store));
    store->share = share;
    store->holds_images = file->is_idx && file->rank > 2 && store->type == CONVAE_TYPE_UINT8;
    convae_status status = fill_store(file, store);
    if (status == CONVAE_OK)
        status = dataset_of_store(store, dataset);
    store_release(store);
    return status;
}

convae_status array_read_samples(convae_context *context, const char *path, bool as_targets,
                                 struct share share, convae_dataset **dataset)
{
    struct array_file file = {};
    TRY(stream_open(path, &file.stream));
    const convae_status status = read_samples(context, &file, as_targets, share, dataset);
    stream_close(&file.stream);
    return status;
}

static convae_status keep_label(const struct array_file *file, void *into, size_t position,
                                double value)
{
    return dataset_set_label(into, position, value, file->stream.path);
}

static convae_status read_labels(struct array_file *file, convae_dataset *dataset)
{
    const char *path = file->stream.path;
    TRY(read_header(file));
    const size_t count = value_count(file);
    const bool is_one_row = file->rank == 2 && file->dimensions[0] == 1;
    if (count != file->dimensions[0] && !(is_one_row && count == dataset->count))
        return FAIL(CONVAE_ERROR_FORMAT,
                    "%s has %zu values per sample, but a label is one number; of one-hot rows, "
                    "save the argmax",
                    path, count / file->dimensions[0]);
    if (count != dataset->count)
        return FAIL(CONVAE_ERROR_FORMAT, "%s has %zu labels, but the data has %zu samples", path,
                    count, dataset->count);
    TRY(decode_values(file, keep_label, dataset));
    return stream_finish(&file->stream);
}

convae_status array_read_labels(const char *path, convae_dataset *dataset)
{
    TRY(store_set_labels_path(dataset->inputs.stores[0], path));
    struct array_file file = {};
    TRY(stream_open(path, &file.stream));
    const convae_status status = read_labels(&file, dataset);
    stream_close(&file.stream);
    return status;
}
