/* convae eval: measures a model on data. */
#include "output.h"
#include "verbs.h"

#include <inttypes.h>
#include <math.h>

static outcome eval(struct call *call)
{
    TRY(call_open_model(call));
    TRY(call_open_data(call, CONVAE_SPLIT_TEST));
    convae_evaluation result = {.size = sizeof result};
    TRY(checked(
        convae_network_evaluate(call->network, call->data, call->train_options.loss, &result)));

    const bool classified = !isnan(result.error_percent);
    if (call->json)
        return print_json(json_pack("{sI so so*}", "samples", (json_int_t)result.samples, "loss",
                                    number_json(result.loss), "error_percent",
                                    classified ? json_real(result.error_percent) : NULL));
    print_line("samples  %" PRIu64, result.samples);
    print_line("loss     %.5g", result.loss);
    if (classified)
        print_line("error    %.2f%%", result.error_percent);
    return SUCCESS;
}

const struct verb eval_verb = {
    .name = "eval",
    .bit = EVAL,
    .least_operands = 2,
    .most_operands = 2,
    .usage = "MODEL DATA",
    .summary = "Print a model's loss and, for a classifier, its error",
    .examples = "  convae eval model.safetensors mnist/\n"
                "  convae eval model.safetensors x.npy --labels y.npy --json\n",
    .run = eval,
};
