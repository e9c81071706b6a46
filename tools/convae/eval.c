/* convae eval: measures a model on data. */
#include "jobs.h"
#include "mistakes.h"
#include "verbs.h"

#include <inttypes.h>
#include <math.h>

static outcome print_object(const struct call *call, const convae_evaluation *result)
{
    const bool classified = !isnan(result->error_percent);
    json_t *json = json_pack("{sI so so*}", "samples", (json_int_t)result->samples, "loss",
                             number_json(result->loss), "error_percent",
                             classified ? json_real(result->error_percent) : nullptr);
    if (json && classified && mistakes_report(call, json) != SUCCESS) {
        json_decref(json);
        return FAILURE;
    }
    return print_json(json);
}

static outcome evaluate(struct call *call)
{
    convae_evaluation result = {.size = sizeof result};
    TRY(checked(
        convae_report_new(call->network, call->data, call->train_options.loss, &call->report)));
    TRY(checked(convae_report_get_evaluation(call->report, &result)));
    const bool classified = !isnan(result.error_percent);
    if (!classified && (call->reject != 0 || call->reject_to != 0))
        return failure("rejection needs a classifier, and data with labels");
    TRY(mistakes_draw(call));

    if (call->json)
        return print_object(call, &result);
    print_line("samples  %" PRIu64, result.samples);
    print_line("loss     %.5g", result.loss);
    if (!classified)
        return SUCCESS;
    print_line("error    %.2f%%", result.error_percent);
    return mistakes_report(call, nullptr);
}

static outcome eval(struct call *call)
{
    if (call->reject != 0 && call->reject_to != 0)
        return wrong_call(call, "give only one of --reject and --reject-to");
    if (call->reject_to > 100)
        return wrong_call(call, "--reject-to takes a percentage from 0 to 100, not %g",
                          call->reject_to);
    TRY(call_check_other_outputs(call));
    TRY(job_open_model(call));
    TRY(call_open_data(call, CONVAE_SPLIT_TEST));
    TRY(call->job && call->job->eval ? call->job->eval(call) : evaluate(call));
    return call_write_report(call, call->operands[0], call->operands[1]);
}

const struct verb eval_verb = {
    .name = "eval",
    .bit = EVAL,
    .least_operands = 2,
    .most_operands = 2,
    .usage = "MODEL DATA",
    .summary = "Print a model's loss and, for a classifier, its error and confusions",
    .examples = "  convae eval model.safetensors mnist/\n"
                "  convae eval model.safetensors x.npy --labels y.npy --json\n"
                "  convae eval model.safetensors mnist/ --reject-to 0.5 --mistakes mistakes.png\n",
    .run = eval,
};
