/* convae info: describes the library and the machine, or a network. */
#include "output.h"
#include "verbs.h"

#include <inttypes.h>

static outcome describe_machine(const struct call *call)
{
    convae_context_info info = {.size = sizeof info};
    TRY(checked(convae_context_get_info(call->context, &info)));
    if (call->json)
        return print_json(json_pack("{ss ss sI ss ss ss sb}", "version", convae_version(), "isa",
                                    info.isa, "threads", (json_int_t)info.threads, "convolution",
                                    info.convolution, "blas", info.blas, "blas_core",
                                    info.blas_core, "blas_is_narrow", info.blas_is_narrow != 0));
    print_line("version          %s", convae_version());
    print_line("instruction set  %s", info.isa);
    print_line("threads          %" PRIu32, info.threads);
    print_line("convolution      %s", info.convolution);
    print_line("BLAS             %s", info.blas);
    print_line("BLAS core        %s", info.blas_core);
    if (info.blas_is_narrow)
        printf("\nOpenBLAS's kernels are narrower than this CPU, which slows matrix products.\n"
               "Unset OPENBLAS_CORETYPE if it is set, or else use a newer OpenBLAS.\n");
    return SUCCESS;
}

static json_t *layer_json(const convae_layer_info *layer)
{
    return json_pack("{ss ss ss so sI sI}", "name", layer->name, "kind", layer->kind, "text",
                     layer->text, "output", shape_json(layer->output, layer->rank), "parameters",
                     (json_int_t)layer->parameters, "connections", (json_int_t)layer->connections);
}

static outcome print_network_json(const struct call *call, json_t *layers)
{
    const convae_network_info *info = &call->network_info;
    convae_layer_info layer = {.size = sizeof layer};
    for (size_t i = 0; i < info->layers; i++) {
        TRY(checked(convae_network_get_layer_info(call->network, i, &layer)));
        if (json_array_append_new(layers, layer_json(&layer)) != 0)
            return print_json(nullptr);
    }
    return print_json(json_pack(
        "{sI sI sI so so ss sO}", "parameters", (json_int_t)info->parameters, "connections",
        (json_int_t)info->connections, "classes", (json_int_t)info->classes, "input",
        shape_json(info->input, info->input_rank), "output", shape_json(info->output, layer.rank),
        "description", info->description, "layers", layers));
}

struct grouped {
    char text[32];
};

/* Spells 60000 as "60,000". */
static struct grouped grouped(uint64_t number)
{
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRIu64, number);
    struct grouped result = {""};
    char *next = result.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return result;
}

/* The layer's line comes last, because it may be of any length. */
#define ROW "%-8s %-12s %11s %14s  %s"

static outcome print_network_table(const struct call *call)
{
    const convae_network_info *info = &call->network_info;
    print_line(ROW, "name", "output", "parameters", "connections", "layer");
    print_line("%-8s %s", "input", shape_text(info->input, info->input_rank).text);
    for (size_t i = 0; i < info->layers; i++) {
        convae_layer_info layer = {.size = sizeof layer};
        TRY(checked(convae_network_get_layer_info(call->network, i, &layer)));
        print_line(ROW, layer.name, shape_text(layer.output, layer.rank).text,
                   grouped(layer.parameters).text, grouped(layer.connections).text, layer.text);
    }
    printf("\n%s trainable parameters, %s connections\n", grouped(info->parameters).text,
           grouped(info->connections).text);
    return SUCCESS;
}

static outcome info(struct call *call)
{
    if (!call->operands[0])
        return describe_machine(call);
    TRY(call_open_net(call));
    if (!call->json)
        return print_network_table(call);
    json_t *layers = json_array();
    const outcome result = print_network_json(call, layers);
    json_decref(layers);
    return result;
}

const struct verb info_verb = {
    .name = "info",
    .bit = INFO,
    .most_operands = 1,
    .usage = "[NET]",
    .summary = "Show the version, instruction set and BLAS, or NET's layers and costs",
    .examples = "  convae info\n"
                "  convae info lenet5\n"
                "  convae info model.safetensors --json\n",
    .run = info,
};
