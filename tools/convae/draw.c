/* convae draw: pictures what a model has learned. */
#include "output.h"
#include "verbs.h"

static outcome draw_filters(const struct call *call)
{
    if (call->samples || call->data_options.targets)
        return wrong_call(call, "--samples and --targets need DATA");
    return checked(convae_network_draw_filters(call->network, call->layer, call->output));
}

static outcome draw_on_data(struct call *call, bool reconstructions)
{
    TRY(call_open_data(call, CONVAE_SPLIT_TEST));
    if (reconstructions)
        return checked(convae_network_draw_reconstructions(call->network, call->data, call->samples,
                                                           call->output));
    return checked(convae_network_draw_maps(call->network, call->data, call->samples, call->layer,
                                            call->output));
}

static uint64_t values_in(convae_shape shape)
{
    return (uint64_t)shape.channels * shape.rows * shape.columns;
}

static outcome draw(struct call *call)
{
    TRY(call_check_output(call, false));
    TRY(call_open_model(call));
    const convae_network_info *info = &call->network_info;
    const bool reconstructions =
        !call->layer && !info->classes && values_in(info->input) == values_in(info->output);
    const char *picture = "filters";
    if (call->operands[1])
        picture = reconstructions ? "reconstructions" : "maps";
    TRY(call->operands[1] ? draw_on_data(call, reconstructions) : draw_filters(call));
    if (call->json)
        return print_json(json_pack("{ss}", "picture", picture));
    print_line("wrote %s: %s", call->output, picture);
    return SUCCESS;
}

const struct verb draw_verb = {
    .name = "draw",
    .bit = DRAW,
    .least_operands = 1,
    .most_operands = 2,
    .usage = "MODEL [DATA] -o OUT.png",
    .summary = "Draw a layer's filters or, given DATA, its feature maps or reconstructions",
    .examples = "  convae draw stack.safetensors -o filters.png\n"
                "  convae draw model.safetensors mnist/ --layer c3 -o maps.png\n"
                "  convae draw autoencoder.safetensors mnist/ -o reconstructions.png\n",
    .run = draw,
};
