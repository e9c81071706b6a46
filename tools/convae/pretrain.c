/* convae pretrain: trains a stack of auto-encoders, and writes the network that it initialises. */
#include "output.h"
#include "training.h"
#include "verbs.h"

static json_t *stage_json(const convae_stage_info *stage)
{
    return json_pack("{ss ss so so so}", "layer", stage->layer, "code_layer", stage->code_layer,
                     "code", shape_json(stage->code, 3), "loss_before",
                     number_json(stage->loss_before), "loss_after", number_json(stage->loss_after));
}

static outcome report_stages(const struct call *call, json_t *stages)
{
    for (size_t i = 0; i < convae_stack_stages(call->stack); i++) {
        convae_stage_info stage = {.size = sizeof stage};
        TRY(checked(convae_stack_get_stage_info(call->stack, i, &stage)));
        if (!call->json)
            print_line("layers %s to %s: reconstruction loss %.4g before, %.4g after", stage.layer,
                       stage.code_layer, stage.loss_before, stage.loss_after);
        else if (json_array_append_new(stages, stage_json(&stage)) != 0)
            return print_json(nullptr);
    }
    const double seconds = clock_seconds() - call->started;
    if (call->json)
        return print_json(json_pack("{sI sf sO}", "samples", (json_int_t)call->data_info.samples,
                                    "seconds", seconds, "stages", stages));
    print_line("wrote %s in %.1f s", call->output, seconds);
    return SUCCESS;
}

static convae_status unroll(struct call *call)
{
    convae_network *unrolled = nullptr;
    const convae_status status = convae_stack_unroll(call->stack, &unrolled);
    if (status == CONVAE_OK) {
        convae_network_free(call->network);
        call->network = unrolled;
    }
    return status;
}

/* Gives the call's network what the stack has learned, even if that was cut short. */
static convae_status learn(struct call *call, const struct training *training,
                           const convae_train_options *options)
{
    const convae_status status = convae_stack_fit(call->stack, call->data, options);
    if (status != CONVAE_OK && (status != CONVAE_CANCELLED || training->progress.latest.step == 0))
        return status;
    const convae_status taken =
        call->unroll ? unroll(call) : convae_stack_initialise(call->stack, call->network);
    return taken == CONVAE_OK ? status : taken;
}

static outcome pretrain(struct call *call)
{
    TRY(training_check_paths(call));
    TRY(call_open_net(call));
    call->stack_options.seed = call->train_options.seed;
    call->stack_options.untied = call->untied;
    call->stack_options.keep_scale = call->keep_scale || call->unroll;
    TRY(checked(convae_stack_new(call->network, &call->stack_options, &call->stack)));
    /* A stack that cannot be unrolled is refused before it is trained. */
    if (call->unroll)
        TRY(checked(unroll(call)));
    TRY(call_open_data(call, CONVAE_SPLIT_TRAIN));

    struct training training;
    convae_train_options options;
    TRY(training_begin(call, &training, &options));
    TRY(training_end(call, &training, learn(call, &training, &options)));
    TRY(training_save(call));

    json_t *stages = json_array();
    const outcome result = report_stages(call, stages);
    json_decref(stages);
    return result;
}

const struct verb pretrain_verb = {
    .name = "pretrain",
    .bit = PRETRAIN,
    .least_operands = 2,
    .most_operands = 2,
    .usage = "NET DATA -o MODEL",
    .summary = "Initialise NET from a stack of auto-encoders, trained without labels",
    .examples = "  convae pretrain lenet5 mnist/ -o stack.safetensors\n"
                "  convae pretrain lenet5 mnist/ --stages c1,c3 --epochs 2 -o stack.safetensors\n"
                "  convae pretrain my.net x.npy --corruption gaussian -o stack.safetensors\n"
                "  convae pretrain lenet-relu mnist/ --unroll -o autoencoder.safetensors\n",
    .run = pretrain,
};
