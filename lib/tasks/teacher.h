/* A teacher follows a classifier in training, and guesses the classes of unlabelled samples. */
#ifndef CONVAE_TASKS_TEACHER_H
#define CONVAE_TASKS_TEACHER_H

#include "tasks/deck.h"
#include "tasks/guise.h"

struct teacher {
    const convae_network *pupil;
    convae_network *network; /* A running mean of the pupil's weights. */
    struct feed feed;
    struct deck deck;
    size_t classes;
    float *wanted_shares, *shares; /* Of each class: among the labels, and among recent guesses. */

    /* Guesses are made for several batches at once, for which the weights are prepared once. */
    size_t count, next, rounds;
    uint32_t *samples;
    int32_t *guesses; /* -1 where it is not sure. */
    convae_tensor *outputs;
};

/* For a data set with some unlabelled samples. Release the teacher even if this fails. */
convae_status teacher_init(struct teacher *teacher, const convae_network *pupil,
                           const convae_dataset *data, struct distortion light, size_t batch);
void teacher_release(const struct teacher *teacher);

void teacher_keep(struct ledger *ledger, struct teacher *teacher);

/* Deals the next unlabelled sample, with its guessed class or -1. */
convae_status teacher_deal(struct teacher *teacher, struct random *random, uint32_t *sample,
                           int32_t *guess);

#endif
