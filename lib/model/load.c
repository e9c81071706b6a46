/* Reading a network from a model file. */
#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"
#include "layers/syntax.h"
#include "model/metadata.h"
#include "model/safetensors.h"

#include <convae/model.h>
#include <string.h>

static bool has_shape(const struct stored_array *stored, const struct array *array)
{
    bool same = json_array_size(stored->shape) == array->rank;
    for (size_t axis = 0; same && axis < array->rank; axis++)
        same = json_integer_value(json_array_get(stored->shape, axis)) == array->dimensions[axis];
    return same;
}

static convae_status refuse_shape(const convae_context *context, const struct stored_array *stored,
                                  const struct array *array)
{
    struct text text = {.context = context};
    for (size_t axis = 0; axis < array->rank; axis++)
        text_append(&text, "%s%u", axis > 0 ? "," : "", array->dimensions[axis]);
    char *wanted = text_finish(&text);
    char *found = format_json(context, stored->shape);
    convae_status status = CONVAE_ERROR_MEMORY;
    if (wanted && found)
        status =
            FAIL(CONVAE_ERROR_FORMAT, "array %s has the shape %.80s, but the network needs [%s]",
                 array->name, found, wanted);
    memory_free(context, found);
    memory_free(context, wanted);
    return status;
}

static convae_status check_stored(const struct safetensors *file, const struct array *array)
{
    const struct stored_array *stored = safetensors_find(file, array->name);
    if (!stored)
        return FAIL(CONVAE_ERROR_FORMAT, "array %s is missing", array->name);
    if (strcmp(stored->type, "F32") != 0)
        return FAIL(CONVAE_ERROR_FORMAT, "array %s has the type %s; save it as float32",
                    array->name, utf8_quote_all(stored->type).text);
    if (!has_shape(stored, array))
        return refuse_shape(file->context, stored, array);
    if (range_length(stored->bytes) != size_mul(array_values(array), sizeof(float)))
        return FAIL(CONVAE_ERROR_FORMAT, "array %s has %zu bytes for its %zu values", array->name,
                    range_length(stored->bytes), array_values(array));
    return CONVAE_OK;
}

/* PyTorch's batch norm also stores a count, which nothing here needs. */
static bool is_expected(const convae_network *network, const char *name)
{
    const char *dot = strrchr(name, '.');
    const bool is_count = dot && strcmp(dot, ".num_batches_tracked") == 0;
    return network_array_starting(network, name,
                                  (is_count ? (size_t)(dot - name) : strlen(name)) + 1);
}

/* After this, the file's length has vouched for every size in the description. */
static convae_status check_arrays(const struct safetensors *file, const convae_network *network)
{
    for (size_t i = 0; i < network->array_count; i++)
        TRY(check_stored(file, &network->arrays[i]));
    for (size_t i = 0; file->array_count > network->array_count && i < file->array_count; i++) {
        if (!is_expected(network, file->arrays[i].name))
            return FAIL(CONVAE_ERROR_FORMAT, "array %s has no place in the network",
                        utf8_quote_all(file->arrays[i].name).text);
    }
    return CONVAE_OK;
}

/* Adds the array's term of the checksum to `sum`. */
static convae_status read_array(const struct safetensors *file, const struct array *array,
                                convae_network *network, uint32_t *sum)
{
    const struct stored_array *stored = safetensors_find(file, array->name);
    float *values = memory_new_raw(file->context, array_values(array), sizeof *values);
    convae_status status = values ? safetensors_read(file, stored, values) : CONVAE_ERROR_MEMORY;
    if (status == CONVAE_OK) {
        *sum += checksum_term(array->name, values, range_length(stored->bytes));
        status = convae_network_set_array(network, array->name, values, array_values(array));
    }
    memory_free(file->context, values);
    return status;
}

/* Leaves what it has made in `*network`, even when it fails. */
static convae_status read_model(convae_context *context, const struct safetensors *file,
                                convae_network **network)
{
    const char *description;
    TRY(metadata_description(file->metadata, &description));
    TRY(network_outline(context, description, network));
    TRY(check_arrays(file, *network));
    TRY(network_allocate(*network));
    uint32_t sum = 0;
    for (size_t i = 0; i < (*network)->array_count; i++)
        TRY(read_array(file, &(*network)->arrays[i], *network, &sum));
    TRY(metadata_verify(file->metadata, sum));
    return metadata_apply(file->metadata, *network);
}

convae_status convae_network_load(convae_context *context, const char *path,
                                  convae_network **network)
{
    REQUIRE(context);
    REQUIRE(path);
    REQUIRE(network);
    struct safetensors file;
    TRY(safetensors_open(context, path, &file));
    convae_network *made = nullptr;
    const convae_status status =
        file_locate(path, status_of_text(read_model(context, &file, &made)));
    safetensors_close(&file);
    if (status == CONVAE_OK)
        *network = made;
    else
        convae_network_free(made);
    return status;
}
