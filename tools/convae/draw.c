/* convae draw: pictures what a model has learned. */
#include "output.h"
#include "verbs.h"

static outcome draw(struct call *call)
{
    TRY(call_check_output(call, false));
    TRY(call_open_model(call));
    TRY(checked(convae_network_draw_filters(call->network, call->layer, call->output)));
    if (call->json)
        return print_json(json_pack("{ss}", "picture", "filters"));
    print_line("wrote %s", call->output);
    return SUCCESS;
}

const struct verb draw_verb = {
    .name = "draw",
    .bit = DRAW,
    .least_operands = 1,
    .most_operands = 1,
    .usage = "MODEL -o OUT.png",
    .summary = "Draw the filters of the first or a named layer",
    .examples = "  convae draw stack.safetensors -o filters.png\n"
                "  convae draw model.safetensors --layer c3 -o c3.png\n",
    .run = draw,
};
