/* Reading a network from an ONNX file: our own by its description, and any other by its nodes. */
#include "core/context.h"
#include "core/file.h"
#include "core/memory.h"
#include "layers/syntax.h"
#include "model/metadata.h"
#include "model/onnx/chain.h"
#include "model/onnx/document.h"

#include <convae/onnx.h>

/* Field 1, as an integer. */
constexpr uint8_t IR_VERSION_TAG = 1 << 3;

/* Entries that are no UTF-8 are none of ours. */
static convae_status read_metadata(const Onnx__Model *model, json_t *metadata)
{
    for (size_t i = 0; i < model->n_metadata; i++) {
        const char *key = or_empty(model->metadata[i]->key);
        const char *value = or_empty(model->metadata[i]->value);
        if (utf8_is_valid(key) && utf8_is_valid(value) &&
            json_object_set_new(metadata, key, json_string(value)) != 0)
            return FAIL(CONVAE_ERROR_MEMORY, "out of memory while reading the metadata");
    }
    return CONVAE_OK;
}

static convae_status find_numbers(struct document *document, const struct array *array,
                                  const double **numbers)
{
    struct symbol *symbol = symbols_find(&document->symbols, array->name);
    if (symbol && symbol->initializer)
        TRY(document_load(document, symbol));
    if (!symbol || !symbol->value || dims_count(&symbol->value->dims) != array_values(array))
        return FAIL(CONVAE_ERROR_FORMAT, "no initializer holds the array %s", array->name);
    *numbers = symbol->value->numbers;
    return CONVAE_OK;
}

/* The description keeps what nodes cannot say, such as ties, tables and noise. */
static convae_status restore(struct document *document, const json_t *metadata,
                             convae_context *context, convae_network **network)
{
    const char *description;
    const double *numbers;
    TRY(metadata_description(metadata, &description));
    TRY(network_outline(context, description, network));
    const struct array *arrays = (*network)->arrays;
    /* The file vouches for every size before the weights take any memory. */
    for (size_t i = 0; i < (*network)->array_count; i++)
        TRY(find_numbers(document, &arrays[i], &numbers));
    TRY(network_allocate(*network));
    for (size_t i = 0; i < (*network)->array_count; i++) {
        TRY(find_numbers(document, &arrays[i], &numbers));
        TRY(network_set_numbers(*network, &arrays[i], numbers));
    }
    return metadata_apply(metadata, *network);
}

/* Once a tool has changed the graph, the description may no longer be true of it. */
static convae_status read_network(struct document *document, convae_context *context,
                                  convae_network **network)
{
    json_t *metadata = json_object();
    convae_status status = read_metadata(document->model, metadata);
    const bool was_ours = status == CONVAE_OK && metadata_has_description(metadata);
    const bool is_ours =
        was_ours && metadata_vouches(metadata, document_checksum_term(document->model->graph));
    if (was_ours && !is_ours)
        context_log(context, "the graph has changed since it was exported, so its nodes are read, "
                             "and its description and class names are passed over");
    if (status == CONVAE_OK)
        status = is_ours ? restore(document, metadata, context, network)
                         : document_translate(document, context, network);
    json_decref(metadata);
    return status;
}

/* A model begins with its IR version, so a large file of another kind need not be read. */
static convae_status check_start(const char *path)
{
    uint8_t tag = 0;
    TRY(file_read_start(path, sizeof tag, &tag));
    return tag == IR_VERSION_TAG ? CONVAE_OK : file_locate(path, document_refuse());
}

convae_status convae_network_import_onnx(convae_context *context, const char *path,
                                         convae_network **network)
{
    REQUIRE(context);
    REQUIRE(path);
    REQUIRE(network);
    char *bytes;
    size_t length;
    TRY(check_start(path));
    TRY(file_read_all(context, path, ONNX_BYTES_LIMIT, &bytes, &length));
    struct document document;
    convae_network *made = nullptr;
    convae_status status = document_unpack(context, path, bytes, length, &document);
    memory_free(context, bytes);
    if (status == CONVAE_OK)
        status = read_network(&document, context, &made);
    arena_release(&document.arena);
    if (status == CONVAE_OK)
        *network = made;
    else
        convae_network_free(made);
    return file_locate(path, status_of_text(status));
}
