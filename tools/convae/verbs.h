/* The command's verbs. Each is defined in a file of its own or its twin's, and listed in main.c. */
#ifndef CONVAE_COMMAND_VERBS_H
#define CONVAE_COMMAND_VERBS_H

#include "call.h"

/* One bit per verb, so that an option can name those that take it. */
enum {
    PRETRAIN = 1 << 0,
    TRAIN = 1 << 1,
    EVAL = 1 << 2,
    PREDICT = 1 << 3,
    DRAW = 1 << 4,
    BENCH = 1 << 5,
    INFO = 1 << 6,
    SLIDE = 1 << 7,
    CONVERT = 1 << 8, /* export and import. */
    EVERY_VERB = (1 << 9) - 1,
};

struct verb {
    const char *name;
    unsigned bit;
    size_t least_operands, most_operands;
    const char *usage, *summary, *examples;
    outcome (*run)(struct call *call);
};

extern const struct verb pretrain_verb, train_verb, eval_verb, predict_verb, draw_verb, bench_verb,
    info_verb, slide_verb, export_verb, import_verb;

#endif
