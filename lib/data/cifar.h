/* CIFAR-10's binary batches. */
#ifndef CONVAE_DATA_CIFAR_H
#define CONVAE_DATA_CIFAR_H

#include "data/share.h"

#include <convae/dataset.h>

/* Reads one batch, with the class names of a batches.meta.txt beside it. */
convae_status cifar_read(convae_context *context, const char *path, struct share share,
                         convae_dataset **dataset);

#endif
