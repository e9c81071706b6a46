/* Unpacking a file's protocol buffers into an arena. */
#include "model/onnx/document.h"

#include "model/metadata.h"
#include "model/onnx/constant.h"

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
    if (model && model->has_graph && model->graph.len > 0)
        document->graph = onnx__graph__unpack(&allocator, model->graph.len, model->graph.data);
    document->model = model;
    TRY(document->arena.status);
    if (!document->graph)
        return document_refuse();
    return symbols_list(&document->arena, document->graph, &document->symbols);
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

uint32_t document_checksum_term(const Onnx__Model *model)
{
    return checksum_term("graph", model->graph.data, model->graph.len);
}
