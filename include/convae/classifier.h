/*
 * A classifier for your own images, from few labels or many. It is a network whose job is
 * "classifier", and is saved, evaluated and run as any other. base.h has the rules of all calls.
 */
#ifndef CONVAE_CLASSIFIER_H
#define CONVAE_CLASSIFIER_H

#include <convae/trainer.h>

CONVAE_BEGIN_DECLS

typedef enum convae_choice {
    CONVAE_CHOICE_DEFAULT = 0,
    CONVAE_CHOICE_YES = 1,
    CONVAE_CHOICE_NO = 2,
} convae_choice;

typedef struct convae_classifier_options {
    uint32_t size;
    uint32_t maps; /* Of the first block, which sizes the rest. Default: by the time allowed. */
    uint32_t side; /* Larger images are shrunk to about this many pixels square. Default: 32. */

    /* Each is a convae_choice. */
    uint32_t mirror;  /* A mirrored image keeps its class. Default: if no class looks lopsided. */
    uint32_t stack;   /* Start from a stack of denoising auto-encoders. */
    uint32_t guesses; /* Learn from confident guesses at the samples that have no label. */
} convae_classifier_options;

/*
 * Designs a classifier for `data`, and trains it on the samples with labels and those without. A
 * cancelled call also stores the classifier as it stands, or NULL if there is none yet.
 */
CONVAE_API convae_status convae_classifier_train(const convae_dataset *data,
                                                 const convae_classifier_options *design,
                                                 const convae_train_options *training,
                                                 convae_network **classifier);

/* Trains a classifier further, on the classes that it has. Only `mirror` and `guesses` count. */
CONVAE_API convae_status convae_classifier_fit(convae_network *classifier,
                                               const convae_dataset *data,
                                               const convae_classifier_options *design,
                                               const convae_train_options *training);

CONVAE_END_DECLS

#endif
