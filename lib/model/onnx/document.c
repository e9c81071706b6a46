/* Unpacking a file's protocol buffers into an arena. */
#include "model/onnx/document.h"

#include "model/onnx/constant.h"

#include <zlib.h>

/* For what even the smallest file may need: drafts, and constants of a sample's size. */
constexpr size_t LEAST_BUDGET = (size_t)1 << 27;

static void *take(void *arena, size_t bytes)
{
    return arena_new(arena, 1, bytes);
}

static void keep([[maybe_unused]] void *arena, [[maybe_unused]] void *memory)
{
}

convae_status document_unpack(const convae_context *context, const char *path, const char *bytes,
                              size_t length, struct document *document)
{
    *document = (struct document){
        path, .arena = {context, .budget = LEAST_BUDGET + size_mul(length, BUDGET_PER_BYTE)}};
    ProtobufCAllocator allocator = {take, keep, &document->arena};
    const Onnx__Model *model = onnx__model__unpack(&allocator, length, (const uint8_t *)bytes);
    TRY(document->arena.status);
    if (!model || !model->graph)
        return document_refuse();
    document->model = model;
    return symbols_list(&document->arena, model->graph, &document->symbols);
}

convae_status document_load(struct document *document, struct symbol *symbol)
{
    if (symbol->value)
        return CONVAE_OK;
    TAKE(symbol->value, &document->arena, 1);
    const convae_status status =
        constant_read(&document->arena, document->path, symbol->initializer, symbol->value);
    if (status != CONVAE_OK)
        error_locate("initializer '%s'", utf8_quote_all(symbol->name).text);
    return status;
}

struct summing {
    ProtobufCBuffer buffer;
    uLong sum;
};

static void add_to_sum(ProtobufCBuffer *buffer, size_t length, const uint8_t *bytes)
{
    struct summing *summing = (struct summing *)buffer;
    if (length > 0)
        summing->sum = crc32_z(summing->sum, bytes, length);
}

uint32_t document_checksum_term(const Onnx__Graph *graph)
{
    /* What tools only note in a graph, such as inferred shapes, is unknown to our schema. */
    Onnx__Graph known = *graph;
    known.base.n_unknown_fields = 0;
    known.name = nullptr;
    struct summing summing = {.buffer = {add_to_sum}};
    onnx__graph__pack_to_buffer(&known, &summing.buffer);
    return (uint32_t)summing.sum;
}
