/* Shows how training goes: a bar on a terminal, plain lines elsewhere. */
#ifndef CONVAE_COMMAND_PROGRESS_H
#define CONVAE_COMMAND_PROGRESS_H

#include <convae/convae.h>

struct progress {
    convae_progress latest;
    convae_progress origin; /* The stage's first report, from which rates are measured. */
    double last_line;       /* When a lasting line was last printed, by clock_seconds. */
    bool on_terminal;
};

void progress_begin(struct progress *progress);
void progress_report(struct progress *progress, const convae_progress *now);

#endif
