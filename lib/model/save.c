/* Writing a network as a model file. */
#include "core/file.h"
#include "core/floats.h"
#include "core/memory.h"
#include "model/metadata.h"
#include "model/safetensors.h"

#include <convae/model.h>

/* Lays the arrays out one after another in `data`, and describes them and the network in `header`.
 */
static convae_status pack(const convae_network *network, float *data, json_t *header)
{
    uint32_t sum = 0;
    struct range bytes = {0, 0};
    for (size_t i = 0; i < network->array_count; i++) {
        const struct array *array = &network->arrays[i];
        const size_t count = array_values(array);
        array_export(array, network->values, data);
        if (!floats_are_finite(data, count))
            return FAIL(CONVAE_ERROR_DIVERGED, "array %s holds NaN or infinity", array->name);
        bytes = (struct range){bytes.end, bytes.end + count * sizeof *data};
        if (!safetensors_declare(header, array->name, "F32", array->dimensions, array->rank, bytes))
            return FAIL(CONVAE_ERROR_MEMORY, "out of memory");
        sum += checksum_term(array->name, data, range_length(bytes));
        data += count;
    }
    json_t *metadata;
    TRY(metadata_make(network, sum, &metadata));
    if (json_object_set_new(header, SAFETENSORS_METADATA, metadata) != 0)
        return FAIL(CONVAE_ERROR_MEMORY, "out of memory");
    return CONVAE_OK;
}

convae_status convae_network_save(const convae_network *network, const char *path)
{
    REQUIRE(network);
    REQUIRE(path);
    size_t count = 0;
    for (size_t i = 0; i < network->array_count; i++)
        count += array_values(&network->arrays[i]);
    float *data = memory_new_raw(network->context, count, sizeof *data);
    if (!data)
        return CONVAE_ERROR_MEMORY;

    json_t *header = json_object();
    convae_status status = pack(network, data, header);
    if (status == CONVAE_OK)
        status = safetensors_write(network->context, path, header, data, count * sizeof *data);
    else
        error_locate("cannot save %s", path);
    json_decref(header);
    memory_free(network->context, data);
    return status;
}

convae_status convae_path_check_writable(convae_context *context, const char *path)
{
    REQUIRE(context);
    REQUIRE(path);
    return file_check_replaceable(context, path);
}
