/* Reading a network from an ONNX file: our own by its description, and any other by its nodes. */
#include "core/context.h"
#include "core/file.h"
#include "core/memory.h"
#include "layers/syntax.h"
#include "model/metadata.h"
#include "model/onnx/chain.h"
#include "model/onnx/document.h"

#include <convae/onnx.h>
#include <unistd.h>

/* Field 1, as an integer. */
constexpr uint8_t IR_VERSION_TAG = 1 << 3;

enum {
    FIELD_START_BYTES = 20, /* Two varints. */
    CHECKED_FIELDS = 1000,  /* Models have about ten. */
};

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

static uint64_t take_varint(const uint8_t **at)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        value |= (uint64_t)(**at & 0x7F) << shift;
        if (*(*at)++ < 0x80)
            break;
    }
    return value;
}

/* The length of the field that begins so, with its tag. SIZE_MAX if none can. */
static size_t field_bytes(const uint8_t start[FIELD_START_BYTES])
{
    const uint8_t *at = start;
    const uint64_t tag = take_varint(&at);
    switch (tag >> 3 ? (int)(tag & 7) : -1) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        take_varint(&at);
        return (size_t)(at - start);
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        const size_t content = take_varint(&at);
        return size_add((size_t)(at - start), content);
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        return (size_t)(at - start) + sizeof(uint32_t);
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        return (size_t)(at - start) + sizeof(uint64_t);
    default:
        return SIZE_MAX;
    }
}

/* A model begins with its IR version, and its fields fill the file. Other files are not read. */
static convae_status check_fields(int descriptor, const char *path, size_t length)
{
    TRY(file_check_length(path, length, ONNX_BYTES_LIMIT));
    for (size_t field = 0, at = 0; field < CHECKED_FIELDS && at < length; field++) {
        uint8_t start[FIELD_START_BYTES] = {};
        TRY(file_read_at(descriptor, path, at, size_min(sizeof start, length - at), start));
        at = size_add(at, field_bytes(start));
        if (at > length || (field == 0 && start[0] != IR_VERSION_TAG))
            return file_locate(path, document_refuse());
    }
    return CONVAE_OK;
}

static convae_status check_outline(const char *path)
{
    int descriptor;
    size_t length;
    TRY(file_open(path, &descriptor, &length));
    const convae_status status = check_fields(descriptor, path, length);
    close(descriptor);
    return status;
}

convae_status convae_network_import_onnx(convae_context *context, const char *path,
                                         convae_network **network)
{
    REQUIRE(context);
    REQUIRE(path);
    REQUIRE(network);
    char *bytes;
    size_t length;
    TRY(check_outline(path));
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
