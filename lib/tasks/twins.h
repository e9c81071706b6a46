/* Twins are photographs of one and the same part, perhaps in another light. */
#ifndef CONVAE_TASKS_TWINS_H
#define CONVAE_TASKS_TWINS_H

#include "train/split.h"

/*
 * Holds out `held_out` images or a few more, each with its twins. They are those whose pixels have
 * the lowest digests, so more data gives nearly the same ones. Release the split even on failure.
 */
convae_status split_with_twins(const convae_dataset *data, size_t held_out, struct split *split);

#endif
