/* Writing a network as an ONNX file. */
#include "core/file.h"
#include "core/floats.h"
#include "model/metadata.h"
#include "model/onnx/document.h"
#include "model/onnx/writer.h"

#include <convae/onnx.h>

/* The oldest that have all that we write, so that most runtimes take the file. */
enum {
    OPSET = 17,
    IR_VERSION = 8,
    WRAPPING_OPSET = 19,
    WRAPPING_IR_VERSION = 9,
};

static convae_status pack(struct arena *arena, const ProtobufCMessage *message,
                          ProtobufCBinaryData *packed)
{
    packed->len = protobuf_c_message_get_packed_size(message);
    if (packed->len > ONNX_BYTES_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "%zu bytes are past ONNX's limit of %zu", packed->len,
                    ONNX_BYTES_LIMIT);
    TAKE(packed->data, arena, packed->len);
    protobuf_c_message_pack(message, packed->data);
    return CONVAE_OK;
}

static convae_status write_graph(struct writer *writer)
{
    const convae_network *network = writer->network;
    const struct layer *last = &network->layers[network->layer_count - 1];
    Onnx__Graph *graph = &writer->graph;
    graph->name = "convae";
    writer_port(writer, "input", network->input, network->input_rank, &graph->inputs,
                &graph->n_inputs);
    writer_port(writer, "output", last->output, layer_rank(last), &graph->outputs,
                &graph->n_outputs);
    return write_layers(writer, "input", "output");
}

/* The entries point into `metadata`. */
static convae_status list_metadata(struct arena *arena, json_t *metadata, Onnx__Model *model)
{
    const char *key;
    json_t *value;
    TAKE(model->metadata, arena, json_object_size(metadata));
    json_object_foreach (metadata, key, value) {
        Onnx__Entry *entry;
        TAKE(entry, arena, 1);
        onnx__entry__init(entry);
        entry->key = (char *)key;
        entry->value = (char *)json_string_value(value);
        model->metadata[model->n_metadata++] = entry;
    }
    return CONVAE_OK;
}

static convae_status pack_network(struct arena *arena, const convae_network *network,
                                  ProtobufCBinaryData *packed)
{
    if (!floats_are_finite(network->values, network->value_count))
        return FAIL(CONVAE_ERROR_DIVERGED, "its weights hold NaN or infinity");
    struct writer writer = {arena, network, .graph = ONNX__GRAPH__INIT};
    TRY(write_graph(&writer));
    Onnx__Opset opset = ONNX__OPSET__INIT;
    Onnx__Model model = ONNX__MODEL__INIT;
    opset.has_version = model.has_ir_version = true;
    opset.version = writer.wraps ? WRAPPING_OPSET : OPSET;
    model.ir_version = writer.wraps ? WRAPPING_IR_VERSION : IR_VERSION;
    model.producer_name = "convae";
    model.producer_version = (char *)convae_version();
    model.n_opsets = 1;
    model.opsets = (Onnx__Opset *[]){&opset};
    model.graph = &writer.graph;

    json_t *metadata;
    TRY(metadata_make(network, document_checksum_term(model.graph), &metadata));
    convae_status status = list_metadata(arena, metadata, &model);
    if (status == CONVAE_OK)
        status = pack(arena, &model.base, packed);
    json_decref(metadata);
    return status;
}

convae_status convae_network_export_onnx(const convae_network *network, const char *path)
{
    REQUIRE(network);
    REQUIRE(path);
    struct arena arena = {network->context, .budget = SIZE_MAX};
    ProtobufCBinaryData packed = {};
    convae_status status = pack_network(&arena, network, &packed);
    if (status == CONVAE_OK)
        status = file_replace(arena.context, path, &(struct file_part){packed.data, packed.len}, 1);
    else
        error_locate("cannot export %s", path);
    arena_release(&arena);
    return status;
}
