/* Telling whether images keep their class in a mirror. */
#ifndef CONVAE_TASKS_MIRROR_H
#define CONVAE_TASKS_MIRROR_H

#include <convae/dataset.h>

/* Safe if the labelled samples of no class, as fitted to `shape`, lean to one side. */
convae_status mirroring_is_safe(const convae_dataset *data, convae_shape shape, bool *is_safe);

#endif
