/* Training the classifier job's network, on labels and on guesses. */
#ifndef CONVAE_TASKS_COACH_H
#define CONVAE_TASKS_COACH_H

#include "tasks/drill.h"
#include "train/look.h"
#include "train/split.h"

struct coaching {
    const struct terms *terms;
    struct split data; /* Labels are the network's classes. All held-out samples have one. */
    enum look look;
    bool mirrors, guesses;
};

convae_status coach(convae_network *classifier, const struct coaching *coaching);

#endif
