/* convae slide: writes the network that runs another on every window of a larger image. */
#include "output.h"
#include "verbs.h"

static outcome write_slid(const struct call *call, const convae_network *slid)
{
    convae_network_info info = {.size = sizeof info};
    double down, across;
    TRY(checked(convae_network_get_info(slid, &info)));
    TRY(checked(convae_network_get_step(slid, &down, &across)));
    TRY(checked(convae_network_save(slid, call->output)));
    if (call->json)
        return print_json(json_pack("{so so s[ff]}", "input", shape_json(info.input, 3), "output",
                                    shape_json(info.output, 3), "step", down, across));
    print_line("wrote %s: %s in, %s out, with windows %gx%g pixels apart", call->output,
               shape_text(info.input, 3).text, shape_text(info.output, 3).text, down, across);
    return SUCCESS;
}

static outcome slide(struct call *call)
{
    if (!call->width && !call->height)
        return wrong_call(call, "slide needs --width, --height or both");
    TRY(call_check_output(call, false));
    TRY(call_open_net(call));
    const convae_shape window = call->network_info.input;
    convae_network *slid = nullptr;
    TRY(checked(convae_network_slide(call->network, call->height ? call->height : window.rows,
                                     call->width ? call->width : window.columns, &slid)));
    const outcome result = write_slid(call, slid);
    convae_network_free(slid);
    return result;
}

const struct verb slide_verb = {
    .name = "slide",
    .bit = SLIDE,
    .least_operands = 1,
    .most_operands = 1,
    .usage = "NET --width N -o MODEL",
    .summary = "Derive the network that runs NET on every window of a larger image",
    .examples = "  convae slide digits.safetensors --width 256 -o line.safetensors\n",
    .run = slide,
};
