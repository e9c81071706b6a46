/* One run of the command: what was asked for, and the handles opened on its behalf. */
#ifndef CONVAE_COMMAND_CALL_H
#define CONVAE_COMMAND_CALL_H

#include <convae/convae.h>
#include <sys/types.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The exit statuses. Whoever returns a bad one has already said why. */
typedef enum outcome {
    SUCCESS = 0,
    FAILURE = 1,
    WRONG_CALL = 2,
} outcome;

/* Returns from the calling function with any outcome but SUCCESS. */
#define TRY(step)                                                                                  \
    do {                                                                                           \
        const outcome tried = (step);                                                              \
        if (tried != SUCCESS)                                                                      \
            return tried;                                                                          \
    } while (0)

enum {
    MOST_OPERANDS = 2
};

struct call {
    const struct verb *verb;
    double started; /* By clock_seconds. */

    /* The command line. What it leaves out is zero, which the library takes as its default. */
    const char *operands[MOST_OPERANDS];
    const char *output, *layer, *unlabelled;
    const char *curve_path, *mistakes, *html;
    uint64_t labelled, samples;
    uint32_t split, format; /* From 1, in the order of their words. */
    double seconds, reject, reject_to;
    bool json, help, layers, untied, keep_scale, unroll, no_checkpoint;
    convae_context_options context_options;
    convae_dataset_options data_options;
    convae_train_options train_options;
    convae_stack_options stack_options;
    uint32_t maps, side, mirror, stack_choice, guesses; /* The last three are convae_choice. */
    double noise, false_alarms;
    const char *allowed;
    uint32_t lengths[2], width, height;
    bool segment;

    const struct job *job; /* NULL unless the call is for a ready-made one. */

    bool owns_partial; /* The call may replace and delete the file at `partial`. */
    mode_t usual_mask;

    /* Freed by call_close, so that a verb may return at any point. */
    char *usual_checkpoint, *partial; /* Paths. */
    convae_context *context;
    convae_network *network;
    convae_dataset *data;
    convae_trainer *trainer;
    convae_stack *stack;
    convae_report *report;
    convae_curve *curve;
    convae_network_info network_info;
    convae_dataset_info data_info;
    struct steps *steps; /* What --layers has recorded. */
};

/* A monotonic clock. */
double clock_seconds(void);

/* False unless both exist. `other` may be NULL. */
bool same_file(const char *path, const char *other);

/* Sets a call to its defaults, and starts its clock. */
void call_begin(struct call *call);

outcome call_open_context(struct call *call);

/* Each opens the first operand. A NET may also be a description or a built-in name. */
outcome call_open_net(struct call *call);
outcome call_open_model(struct call *call);

/* Opens the second operand, under --split, --labels, --targets, --labelled and --unlabelled. */
outcome call_open_data(struct call *call, convae_split split);

/* True if the file is a whole model. */
bool call_finds_model(const struct call *call, const char *path);

/* Refuses an output that cannot be written or is an input. Only a model may replace its source. */
outcome call_check_output(const struct call *call, bool is_model);

/* The same for --curve, --mistakes and --report, and the checkpoint. All must differ. */
outcome call_check_other_outputs(const struct call *call);

/* Writes the page of --report, if one is wanted. `subject` says what the call's data is. */
outcome call_write_report(const struct call *call, const char *title, const char *subject);

void call_close(struct call *call);

#endif
