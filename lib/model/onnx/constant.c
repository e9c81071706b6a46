/* Decoding tensors, wherever and however their numbers are stored. */
#include "model/onnx/constant.h"

#include "core/file.h"
#include "core/utf8.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

convae_status constant_new(struct arena *arena, const struct dims *dims, int32_t type,
                           struct value *constant, double **numbers)
{
    /* With no values, the other sizes could be anything, and loops over them endless. */
    if (dims->rank > 1 && dims_count(dims) == 0)
        return FAIL(CONVAE_ERROR_FORMAT, "a constant of %s has no values",
                    dims_text(dims, false).text);
    TAKE(*numbers, arena, dims_count(dims));
    *constant = (struct value){.dims = *dims, .type = type, .numbers = *numbers};
    return CONVAE_OK;
}

static size_t element_bytes(int32_t type)
{
    switch (type) {
    case ELEMENT_UINT8:
    case ELEMENT_BOOL:
        return 1;
    case ELEMENT_FLOAT:
    case ELEMENT_INT32:
        return 4;
    case ELEMENT_INT64:
    case ELEMENT_DOUBLE:
        return 8;
    default:
        return 0;
    }
}

static double decode(int32_t type, const uint8_t *bytes)
{
    union {
        uint8_t byte;
        int32_t integer;
        int64_t long_integer;
        float real;
        double long_real;
    } element = {};
    memcpy(&element, bytes, element_bytes(type));
    switch (type) {
    case ELEMENT_FLOAT:
        return element.real;
    case ELEMENT_INT32:
        return element.integer;
    case ELEMENT_INT64:
        return (double)element.long_integer;
    case ELEMENT_DOUBLE:
        return element.long_real;
    default:
        return element.byte;
    }
}

/* A tensor's numbers, in the type in which they lie. */
struct stored {
    const void *bytes;
    size_t length;
    int32_t type;
};

static struct stored stored_inside(const Onnx__Tensor *tensor)
{
    if (tensor->has_raw)
        return (struct stored){tensor->raw.data, tensor->raw.len, tensor->type};
    switch (tensor->type) {
    case ELEMENT_FLOAT:
        return (struct stored){tensor->floats, tensor->n_floats * sizeof(float), ELEMENT_FLOAT};
    case ELEMENT_INT64:
        return (struct stored){tensor->longs, tensor->n_longs * sizeof(int64_t), ELEMENT_INT64};
    case ELEMENT_DOUBLE:
        return (struct stored){tensor->doubles, tensor->n_doubles * sizeof(double), ELEMENT_DOUBLE};
    default:
        return (struct stored){tensor->ints, tensor->n_ints * sizeof(int32_t), ELEMENT_INT32};
    }
}

static const char *external_entry(const Onnx__Tensor *tensor, const char *key)
{
    for (size_t i = 0; i < tensor->n_external; i++) {
        if (strcmp(or_empty(tensor->external[i]->key), key) == 0)
            return or_empty(tensor->external[i]->value);
    }
    return "";
}

/* A model must not copy just any file into its weights, so the data stays within its folder. */
static convae_status find_external(const char *model, const char *location, char found[PATH_MAX])
{
    char named[PATH_MAX], folder[PATH_MAX];
    const char *slash = strrchr(model, '/');
    const int length = slash ? (int)(slash + 1 - model) : 0;
    (void)snprintf(named, sizeof named, "%.*s.", length, model);
    if (!realpath(named, folder))
        return file_fail("find the folder of", model);
    (void)snprintf(named, sizeof named, "%.*s./%s", length, model, location);
    if (!realpath(named, found))
        return file_fail("find its data file", utf8_quote_all(location).text);
    const size_t inside = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    if (strncmp(found, folder, inside) != 0 || found[inside] != '/')
        return FAIL(CONVAE_ERROR_FORMAT, "its data file %s lies outside the model's folder",
                    utf8_quote_all(location).text);
    return CONVAE_OK;
}

static convae_status read_part(struct arena *arena, int descriptor, const char *path,
                               struct range part, size_t file_length, struct stored *stored)
{
    if (part.end > file_length)
        return FAIL(CONVAE_ERROR_FORMAT, "its data ends at byte %zu, but %s has only %zu", part.end,
                    path, file_length);
    /* Not a sum, or tensors that all point at the same bytes would multiply the budget. */
    if (file_length > arena->largest_file) {
        const size_t gain = size_mul(file_length - arena->largest_file, BUDGET_PER_BYTE);
        arena->budget = size_add(arena->budget, gain);
        arena->largest_file = file_length;
    }
    uint8_t *bytes;
    TAKE(bytes, arena, range_length(part));
    stored->bytes = bytes;
    return file_read_at(descriptor, path, part.first, range_length(part), bytes);
}

static convae_status read_external(struct arena *arena, const char *model,
                                   const Onnx__Tensor *tensor, struct stored *stored)
{
    char path[PATH_MAX];
    int descriptor;
    size_t file_length;
    TRY(find_external(model, external_entry(tensor, "location"), path));
    TRY(file_open(path, &descriptor, &file_length));
    const size_t offset = strtoull(external_entry(tensor, "offset"), nullptr, 10);
    const size_t length = strtoull(external_entry(tensor, "length"), nullptr, 10);
    if (length > 0)
        stored->length = length;
    const struct range part = {offset, size_add(offset, stored->length)};
    const convae_status status = read_part(arena, descriptor, path, part, file_length, stored);
    close(descriptor);
    return status;
}

static convae_status read_dims(const Onnx__Tensor *tensor, struct dims *dims)
{
    TRY(rank_check(tensor->n_dims));
    for (*dims = (struct dims){}; dims->rank < tensor->n_dims; dims->rank++) {
        if (tensor->dims[dims->rank] < 0)
            return FAIL(CONVAE_ERROR_FORMAT, "an axis has a negative size");
        dims->sizes[dims->rank] = (size_t)tensor->dims[dims->rank];
    }
    return CONVAE_OK;
}

convae_status constant_read(struct arena *arena, const char *path, const Onnx__Tensor *tensor,
                            struct value *constant)
{
    struct dims dims;
    TRY(read_dims(tensor, &dims));
    if (element_bytes(tensor->type) == 0)
        return FAIL(CONVAE_ERROR_FORMAT,
                    "ONNX's element type %d is not supported; export the model in float32",
                    tensor->type);
    const size_t count = dims_count(&dims);
    struct stored stored = stored_inside(tensor);
    if (tensor->is_external) {
        stored.type = tensor->type;
        stored.length = size_mul(count, element_bytes(stored.type));
        TRY(read_external(arena, path, tensor, &stored));
    }
    const size_t each = element_bytes(stored.type);
    if (stored.length != size_mul(count, each))
        return FAIL(CONVAE_ERROR_FORMAT, "it has %zu bytes for the values of %s", stored.length,
                    dims_text(&dims, false).text);
    double *numbers;
    TRY(constant_new(arena, &dims, tensor->type, constant, &numbers));
    for (size_t i = 0; i < count; i++) {
        numbers[i] = decode(stored.type, (const uint8_t *)stored.bytes + i * each);
        if (isnan(numbers[i]))
            return FAIL(CONVAE_ERROR_FORMAT, "its value %zu is NaN", i);
    }
    return CONVAE_OK;
}

double number_as(int32_t type, double number)
{
    if (type == ELEMENT_DOUBLE || isnan(number))
        return number;
    return type == ELEMENT_FLOAT ? (float)number : trunc(number);
}

double constant_broadcast(const struct value *constant, const struct dims *dims, size_t step)
{
    const struct dims *own = &constant->dims;
    size_t place = 0, stride = 1;
    for (size_t back = 1; back <= own->rank; back++) {
        const size_t size = own->sizes[own->rank - back];
        place += step % size * stride;
        stride *= size;
        step /= dims->sizes[dims->rank - back];
    }
    return constant->numbers[place];
}

bool dims_broadcast(const struct dims *a, const struct dims *b, struct dims *both)
{
    const struct dims *shorter = a->rank < b->rank ? a : b;
    *both = a->rank < b->rank ? *b : *a;
    for (size_t back = 1; back <= shorter->rank; back++) {
        const size_t size = shorter->sizes[shorter->rank - back];
        size_t *other = &both->sizes[both->rank - back];
        if (*other == 1)
            *other = size;
        else if (size != 1 && size != *other)
            return false;
    }
    return true;
}
