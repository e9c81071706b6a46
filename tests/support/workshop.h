/* Handles for tests of training, which live until the test ends, and toy data to train on. */
#ifndef CONVAE_TESTS_WORKSHOP_H
#define CONVAE_TESTS_WORKSHOP_H

#include "support/harness.h"

#include <convae/convae.h>

#define OPTIONS(...) (&(convae_train_options){.size = sizeof(convae_train_options), __VA_ARGS__})

extern struct workshop {
    convae_context *context;
    size_t allocations, live_allocations;
    size_t failing_allocation; /* The value of `allocations` at which one is refused. */
    char log[8192];            /* The latest remarks. */
} workshop;

/* Adds the fixture, which also fails a test that leaks. */
void workshop_attach(TCase *tests);

/* Later handles come from a new context. */
void workshop_set_threads(uint32_t threads);

convae_network *make_network(const char *description);
convae_network *make_copy(const convae_network *network);
convae_trainer *make_trainer(convae_network *network, const convae_train_options *options);
convae_stack *make_stack(const convae_network *network, const convae_stack_options *options);

/* Random values between -1 and 1. */
convae_tensor *make_tensor(size_t samples, convae_shape shape);
convae_tensor *make_prediction(const convae_network *network, const convae_tensor *inputs,
                               const char *layer);
convae_dataset *make_dataset(const convae_tensor *samples, const int32_t *labels);

enum {
    BAR_CLASSES = 3
};

/* Bars of ink in random places: level, upright or slanted, by the sample's number modulo 3. */
convae_tensor *make_bars(size_t samples, convae_shape shape);
int32_t *make_labels(size_t samples, size_t classes);
convae_dataset *make_labelled_bars(size_t samples, convae_shape shape);

size_t tensor_length(const convae_tensor *tensor);

/* A copy of the named array. */
float *kept_array(const convae_network *network, const char *name, size_t count);

/* Compares every array, bit for bit. */
int same_weights(const convae_network *a, const convae_network *b);

convae_evaluation evaluation_of(const convae_network *network, const convae_dataset *data);

#endif
