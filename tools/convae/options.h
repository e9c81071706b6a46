/* The table of options, which drives both parsing and --help. */
#ifndef CONVAE_COMMAND_OPTIONS_H
#define CONVAE_COMMAND_OPTIONS_H

#include "verbs.h"

/* What an option's value may be, and the type of the field that receives it. */
enum value_kind {
    FLAG,        /* bool */
    TEXT,        /* const char *, not empty */
    CHOICE,      /* uint32_t: the position, from 1, among the words of the placeholder */
    SMALL_COUNT, /* uint32_t, from 1 */
    LARGE_COUNT, /* uint64_t, from 1 */
    COUNT_RANGE, /* uint32_t[2]: one such count twice, or two with a dash between */
    SEED,        /* uint64_t, from 0 */
    SIZE,        /* uint64_t: bytes, or a number with K, M, G or T after it */
    POSITIVE,    /* double, above 0 */
    STRENGTH,    /* float, above 0 */
    AMOUNT,      /* double, from 0, which is stored as CONVAE_NONE */
    FRACTION,    /* The same, and below 1 */
};

struct command_option {
    const char *name;
    const char *placeholder; /* NULL if the option takes no value. */
    unsigned verbs;
    enum value_kind kind;
    size_t field; /* An offset in struct call. */
    const char *help;
    char letter;
};

/* Ends with a row that has no name. */
extern const struct command_option command_options[];

/* Reads the operands and options of the call's verb, which is `words[0]`. */
outcome options_parse(struct call *call, int count, char **words);

#endif
