/* What pretrain and train share: the time allowed, progress and Ctrl-C. */
#include "training.h"

#include "output.h"

#include <math.h>
#include <signal.h>

/* The share of --minutes that is left for training, however long the loading took. */
static const double LEAST_TRAINING_SHARE = 0.05;

static volatile sig_atomic_t interrupted;

static void note_interruption(int signal_number)
{
    (void)signal_number;
    interrupted = 1;
}

static int on_progress(void *progress, const convae_progress *now)
{
    progress_report(progress, now);
    return interrupted;
}

convae_train_options training_begin(const struct call *call, struct progress *progress)
{
    const struct sigaction action = {.sa_handler = note_interruption, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    progress_begin(progress);

    convae_train_options options = call->train_options;
    const double minutes_spent = (clock_seconds() - call->started) / 60;
    options.minutes = fmax(options.minutes - minutes_spent, LEAST_TRAINING_SHARE * options.minutes);
    options.progress = on_progress;
    options.user = progress;
    return options;
}

outcome training_end(const struct call *call, convae_status status)
{
    status_clear();
    if (status == CONVAE_CANCELLED)
        return failure("interrupted; nothing was written to %s", call->output);
    return checked(status);
}
