/* A lesson is all that training one stage needs: its auto-encoder, a trainer and their data. */
#ifndef CONVAE_TRAIN_LESSON_H
#define CONVAE_TRAIN_LESSON_H

#include "train/autoencoder.h"
#include "train/loop.h"
#include "train/stack.h"

/* One call of convae_stack_fit. */
struct course {
    convae_stack *stack;
    convae_train_options options;
    struct split data;
    double start;
    struct checkpoint checkpoint;

    /* The stage in training. */
    size_t index;
    bool reads_codes;
    double loss_before;
};

struct lesson {
    struct autoencoder autoencoder;
    struct run run;

    /* If the auto-encoder reads codes: those of the samples, and data sets on them. */
    convae_tensor *training_codes, *held_out_codes;
    struct split codes;
};

/* Sets up stage `index` to train on `data`. Close the lesson even if this fails. */
convae_status lesson_open(struct lesson *lesson, const struct course *course, size_t index,
                          const struct split *data, bool reads_codes);
void lesson_close(struct lesson *lesson);

/* For a lesson that does not read codes: whether those of all the course's samples could stand in.
 */
bool lesson_can_keep_codes(const struct lesson *lesson, const struct course *course);

/* The steps for each stage that would fill the course's minutes. */
convae_status course_count_steps(const struct course *course, uint64_t *steps);

#endif
