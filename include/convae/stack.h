/* A stack is one auto-encoder per stage of a network. base.h has the rules of all calls. */
#ifndef CONVAE_STACK_H
#define CONVAE_STACK_H

#include <convae/trainer.h>

CONVAE_BEGIN_DECLS

typedef struct convae_stack convae_stack;

typedef enum convae_noise {
    CONVAE_NOISE_DEFAULT = 0, /* Binomial. */
    CONVAE_NOISE_NONE = 1,
    CONVAE_NOISE_BINOMIAL = 2,
    CONVAE_NOISE_GAUSSIAN = 3,
} convae_noise;

typedef struct convae_stack_options {
    uint32_t size;
    uint32_t noise;      /* A convae_noise: how each auto-encoder's input is corrupted. */
    float noise_amount;  /* The share of values zeroed, or the standard deviation. */
    uint32_t untied;     /* Nonzero gives each decoder weights of its own. */
    const char *stages;  /* The conv and dense layers to pre-train: names with commas, or "all". */
    uint64_t seed;       /* Draws the decoders' weights. */
    uint64_t memory;     /* The most bytes of codes kept between epochs. Default: up to 1 GiB. */
    uint64_t keep_scale; /* Nonzero leaves trained layers as they are, not at unit variance. */
} convae_stack_options;

typedef struct convae_stage_info {
    uint32_t size;
    const char *layer; /* The name of the stage's conv or dense layer. It lives with the stack. */
    convae_shape code;
    double loss_before, loss_after; /* Reconstruction of held-out samples; NaN until trained. */
    const char *code_layer;         /* The name of the stage's last layer, which gives the code. */
} convae_stage_info;

/* Derives a stack from a copy of `network`'s layers and weights. */
CONVAE_API convae_status convae_stack_new(const convae_network *network,
                                          const convae_stack_options *options,
                                          convae_stack **stack);

CONVAE_API void convae_stack_free(convae_stack *stack);

/*
 * Trains each stage in turn on the codes of those below. Labels and targets are not read. Epochs
 * and steps count for each stage, and minutes for them all.
 */
CONVAE_API convae_status convae_stack_fit(convae_stack *stack, const convae_dataset *data,
                                          const convae_train_options *options);

/*
 * Gives `network` the trained stack's preprocessing and its weights up to the top stage. Those
 * layers must match. The ones above may differ, and keep their weights.
 */
CONVAE_API convae_status convae_stack_initialise(const convae_stack *stack,
                                                 convae_network *network);

/*
 * Makes one deep auto-encoder, to be fine-tuned whole: the stages, then their decoders from the top
 * down, with weights of their own. It starts closest to the stack under `keep_scale`. The stages
 * must follow each other from the input up. Those not yet trained get random decoders.
 */
CONVAE_API convae_status convae_stack_unroll(const convae_stack *stack, convae_network **network);

/* Writes the top stage's code for every sample, as features. */
CONVAE_API convae_status convae_stack_encode(const convae_stack *stack, const convae_dataset *data,
                                             convae_tensor *codes);

/* The number of stages; 0 for NULL. */
CONVAE_API size_t convae_stack_stages(const convae_stack *stack);

/* Fills `info`, whose size the caller has set. */
CONVAE_API convae_status convae_stack_get_stage_info(const convae_stack *stack, size_t index,
                                                     convae_stage_info *info);

CONVAE_END_DECLS

#endif
