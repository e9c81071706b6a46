/* What pretrain and train share: the time allowed, progress, Ctrl-C and saving. */
#include "training.h"

#include "checkpoint.h"
#include "output.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const int stop_signals[] = {SIGINT, SIGTERM};
static struct sigaction usual_actions[COUNT(stop_signals)];
static volatile sig_atomic_t interrupted;

static void note_interruption([[maybe_unused]] int signal_number)
{
    interrupted = 1;
}

static int on_progress(void *user, const convae_progress *now)
{
    struct training *training = user;
    progress_report(&training->progress, now);
    /* A point that finds no memory is not worth the run. */
    if (training->curve)
        (void)convae_curve_add(training->curve, now);
    return interrupted;
}

outcome training_check_paths(struct call *call)
{
    TRY(call_check_output(call, true));
    TRY(checkpoint_choose(call));
    TRY(call_check_other_outputs(call));
    const char *const inputs[] = {call->operands[1], call->data_options.labels,
                                  call->data_options.targets, call->unlabelled};
    for (size_t i = 0; i < COUNT(inputs); i++) {
        if (inputs[i] && access(inputs[i], R_OK) != 0)
            return failure("cannot open %s: %s", inputs[i], strerror(errno));
    }
    return SUCCESS;
}

outcome training_begin(struct call *call, struct training *training, convae_train_options *options)
{
    if (call->curve_path || call->html)
        TRY(checked(convae_curve_new(call->context, &call->curve)));
    training->curve = call->curve;
    progress_begin(&training->progress);
    const struct sigaction action = {.sa_handler = note_interruption, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT(stop_signals); i++)
        sigaction(stop_signals[i], &action, &usual_actions[i]);

    *options = call->train_options;
    options->minutes_spent = (clock_seconds() - call->started) / 60;
    options->progress = on_progress;
    options->user = training;
    checkpoint_begin_writing(call);
    return SUCCESS;
}

outcome training_end(const struct call *call, const struct training *training, convae_status status)
{
    status_clear();
    const outcome result = status == CONVAE_CANCELLED
                               ? checkpoint_leave(call, training->progress.latest.step > 0)
                               : checked(status);
    checkpoint_end_writing(call);
    /* Resuming would only diverge again, and the checkpoint would bar a run with other options. */
    if (status == CONVAE_ERROR_DIVERGED)
        checkpoint_remove(call);
    return result;
}

outcome training_save(const struct call *call)
{
    TRY(checked(convae_network_save(call->network, call->output)));
    checkpoint_remove(call);
    if (!call->curve)
        return SUCCESS;
    /* The model is safe. A report runs it on all the data, and has no callback to cancel it. */
    for (size_t i = 0; i < COUNT(stop_signals); i++)
        sigaction(stop_signals[i], &usual_actions[i], nullptr);
    if (call->curve_path)
        TRY(checked(convae_curve_draw(call->curve, call->curve_path)));
    return call_write_report(call, call->output, "the training data");
}
