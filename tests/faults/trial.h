/*
 * Running a public call under every fault in turn. Each time it must fail with a message, make no
 * handle, and leave the scene's network and the file OUT as they were, or else get round the fault.
 * Without one it must succeed. Once all is freed, nothing may be left: no memory, descriptor or
 * temporary file.
 */
#ifndef CONVAE_TESTS_TRIAL_H
#define CONVAE_TESTS_TRIAL_H

#include "faults/fault.h"
#include "support/sandbox.h"

#define OUT "out"
#define CHECKPOINT "checkpoint"

struct handles {
    convae_context *context;
    convae_layer *layer;
    convae_network *network;
    convae_tensor *inputs, *outputs;
    convae_dataset *data;
    convae_trainer *trainer;
    convae_stack *stack;
    convae_report *report;
    convae_curve *curve;
    convae_readings *readings;
};

/* What a test works on, freed when it ends; and where a call under trial puts what it makes. */
extern struct handles scene, made;

/* Also gives the scene a context. */
void use_trials(TCase *tests);

/* Options for a context whose allocations can fail. */
convae_context_options fallible_options(void);

enum {
    SAMPLES = 12,
    SIDE = 8,
};

/* Gives the scene a network, tensors to suit it, and labelled data on its inputs. */
void set_scene(const char *description);

enum {
    MOST_STATES = 32
};

struct trial {
    const char *call;
    bool trains; /* The weights may have moved on by whole steps. */
    enum fault kind;
    size_t skipped, files;
    uint32_t fingerprint; /* Of the scene, before this round. */
    uint32_t result;      /* Of what the call makes or trains without a fault, or 0. */

    /* In training: the network that each round starts from, and what an unbroken run made of it. */
    convae_network *start;
    uint32_t states[MOST_STATES];
    size_t state_count;
};

bool trial_begins(struct trial *trial);
void trial_ends(struct trial *trial, convae_status status);

#define TRIAL(expression, may_train)                                                               \
    for (struct trial trial = {#expression, .trains = (may_train)}; trial_begins(&trial);)         \
    trial_ends(&trial, expression)
#define SURVIVES(expression) TRIAL(expression, false)

/*
 * Each round gets a new copy of the scene's network, and no trainer or stack. A failure may leave
 * what an unbroken run has after any of its steps, and a success must end as that run does.
 */
#define SURVIVES_TRAINING(expression) TRIAL(expression, true)

/* A struct that carries its size. */
#define SIZED(type, ...) (&(type){.size = sizeof(type), __VA_ARGS__})

#endif
