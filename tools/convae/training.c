/* What pretrain and train share: the time allowed, progress and Ctrl-C. */
#include "training.h"

#include "output.h"

#include <math.h>
#include <signal.h>

/* The share of --minutes that is left for training, however long the loading took. */
static const double LEAST_TRAINING_SHARE = 0.05;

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

outcome training_check_outputs(const struct call *call)
{
    TRY(call_check_output(call, true));
    return call_check_pictures(call);
}

outcome training_begin(struct call *call, struct training *training, convae_train_options *options)
{
    if (call->curve_path || call->html)
        TRY(checked(convae_curve_new(call->context, &call->curve)));
    training->curve = call->curve;
    progress_begin(&training->progress);
    const struct sigaction action = {.sa_handler = note_interruption, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);

    *options = call->train_options;
    const double minutes_spent = (clock_seconds() - call->started) / 60;
    options->minutes =
        fmax(options->minutes - minutes_spent, LEAST_TRAINING_SHARE * options->minutes);
    options->progress = on_progress;
    options->user = training;
    return SUCCESS;
}

outcome training_end(const struct call *call, convae_status status)
{
    status_clear();
    if (status == CONVAE_CANCELLED)
        return failure("interrupted; nothing was written to %s", call->output);
    return checked(status);
}

outcome training_save(const struct call *call)
{
    TRY(checked(convae_network_save(call->network, call->output)));
    if (call->curve_path)
        TRY(checked(convae_curve_draw(call->curve, call->curve_path)));
    return call_write_report(call, call->output, "the training data");
}
