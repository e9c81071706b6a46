/* convae export and convae import: models to and from ONNX. */
#include "output.h"
#include "verbs.h"

static outcome report(const struct call *call)
{
    convae_network_info info = {.size = sizeof info};
    TRY(checked(convae_network_get_info(call->network, &info)));
    if (call->json)
        return print_json(
            json_pack("{so so sI sI}", "input", shape_json(info.input, info.input_rank), "output",
                      shape_json(info.output, info.output_rank), "layers", (json_int_t)info.layers,
                      "parameters", (json_int_t)info.parameters));
    print_line("wrote %s: %u layers, %s in, %s out", call->output, info.layers,
               shape_text(info.input, info.input_rank).text,
               shape_text(info.output, info.output_rank).text);
    return SUCCESS;
}

static outcome export_onnx(struct call *call)
{
    TRY(call_check_output(call, false));
    TRY(call_open_net(call));
    TRY(checked(convae_network_export_onnx(call->network, call->output)));
    return report(call);
}

static outcome import_onnx(struct call *call)
{
    TRY(call_check_output(call, false));
    TRY(checked(convae_network_import_onnx(call->context, call->operands[0], &call->network)));
    TRY(checked(convae_network_save(call->network, call->output)));
    return report(call);
}

const struct verb export_verb = {
    .name = "export",
    .bit = CONVERT,
    .least_operands = 1,
    .most_operands = 1,
    .usage = "MODEL -o OUT.onnx",
    .summary = "Write a model as ONNX, with its preprocessing inside",
    .examples = "  convae export model.safetensors -o model.onnx\n",
    .run = export_onnx,
};

const struct verb import_verb = {
    .name = "import",
    .bit = CONVERT,
    .least_operands = 1,
    .most_operands = 1,
    .usage = "IN.onnx -o MODEL",
    .summary = "Make a model, which can train further, of an ONNX file",
    .examples = "  convae import keras.onnx -o model.safetensors\n",
    .run = import_onnx,
};
