/* Reading a caller's training options. */
#ifndef CONVAE_TRAIN_OPTIONS_H
#define CONVAE_TRAIN_OPTIONS_H

#include <convae/trainer.h>

/*
 * Checks the options, and fills in the defaults that depend on neither network nor data. In what
 * it gives, a real number is 0 for none, and NaN where the default is still to be chosen.
 */
convae_status options_read(convae_train_options *options, const convae_train_options *given);

/* The seconds that `minutes` leave to a call. */
double options_seconds(const convae_train_options *options);

/* True if the caller has given bounds for the distortions. */
bool options_bound_distortions(const convae_train_options *options);

#endif
