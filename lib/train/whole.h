/*
 * A rank's view of the whole data set: every rank's labels, its own samples, and stand-ins for the
 * others'. On it, each rank splits and shuffles just as one process with all of the data would.
 */
#ifndef CONVAE_TRAIN_WHOLE_H
#define CONVAE_TRAIN_WHOLE_H

#include "train/ranks.h"

/* The shares take turns to give a sample, for as long as each lasts. */
convae_status whole_from_shares(struct ranks *ranks, const convae_dataset *share,
                                convae_dataset **whole);

/* False for a stand-in. These take the whole set or any selection from it. */
bool whole_holds(const struct ranks *ranks, const convae_dataset *data, size_t sample);

/* Makes a data set without the stand-ins. Stores NULL if nothing is left. */
convae_status whole_select_own(const struct ranks *ranks, const convae_dataset *data,
                               convae_dataset **own);

/*
 * Batchnorm sees only a rank's own samples, and would learn to tell their classes from their mean.
 * So this refuses a share whose mix of the labels, all below `classes`, is far from the whole's.
 */
convae_status whole_check_mix(const struct ranks *ranks, const convae_dataset *data,
                              size_t classes);

#endif
