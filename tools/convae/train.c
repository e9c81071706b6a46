/* convae train: fits a network to data, and writes the model. */
#include "jobs.h"
#include "output.h"
#include "training.h"
#include "verbs.h"

#include <inttypes.h>

static outcome print_summary(const struct call *call, const convae_progress *last)
{
    const double seconds = clock_seconds() - call->started;
    if (call->json)
        return print_json(json_pack(
            "{sI sI sI sf so so so}", "samples", (json_int_t)call->data_info.samples, "epochs",
            (json_int_t)last->epoch, "steps", (json_int_t)last->step, "seconds", seconds, "loss",
            number_json(last->loss), "validation_loss", number_json(last->validation_loss),
            "validation_error_percent", number_json(last->validation_error_percent)));
    print_line("wrote %s after step %" PRIu64 ", in %.1f s", call->output, last->step, seconds);
    return SUCCESS;
}

static convae_status fit(struct call *call, const convae_train_options *options)
{
    const convae_status status = convae_trainer_new(call->network, options, &call->trainer);
    return status == CONVAE_OK ? convae_trainer_fit(call->trainer, call->data) : status;
}

static outcome train(struct call *call)
{
    TRY(training_check_paths(call));
    TRY(job_open_net(call));
    if (call->unlabelled && call->network_info.classes && !call->job)
        return wrong_call(call,
                          "%s is a classifier, and trains on labelled samples alone: "
                          "give --unlabelled to pretrain, or to the job 'classifier'",
                          call->operands[0]);
    if (call->job && call->job->least_side)
        call->data_options.least_side = call->job->least_side(call);
    TRY(call_open_data(call, CONVAE_SPLIT_TRAIN));

    struct training training;
    convae_train_options options;
    TRY(training_begin(call, &training, &options));
    TRY(training_end(call, &training, (call->job ? call->job->train : fit)(call, &options)));
    TRY(training_save(call));
    return print_summary(call, &training.progress.latest);
}

const struct verb train_verb = {
    .name = "train",
    .bit = TRAIN,
    .least_operands = 2,
    .most_operands = 2,
    .usage = "NET DATA -o MODEL",
    .summary = "Train a network, going on from its weights if NET is a model",
    .examples = "  convae train lenet5 mnist/ -o model.safetensors\n"
                "  convae train stack.safetensors mnist/ --labelled 1000 -o model.safetensors\n"
                "  convae train classifier photos/ --unlabelled more/ -o model.safetensors\n"
                "  convae train denoiser photos/ --noise 25 -o denoiser.safetensors\n"
                "  convae train inspector good/ --report report.html -o inspector.safetensors\n"
                "  convae train reader scans/ --labels texts.csv -o reader.safetensors\n"
                "  convae train my.net x.npy --labels y.npy --minutes 5 -o model.safetensors\n",
    .run = train,
};
