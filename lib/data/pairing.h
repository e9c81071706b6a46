/* Pairing image files with the files of their targets. */
#ifndef CONVAE_DATA_PAIRING_H
#define CONVAE_DATA_PAIRING_H

#include "data/image_list.h"

/*
 * Puts each target at the place of its input, and refuses names that do not pair up. It leaves the
 * list as it is unless the inputs are as many files.
 */
convae_status pairing_order_targets(const convae_dataset *inputs, struct image_list *targets);

#endif
