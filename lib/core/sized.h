/* Public structs that begin with their size, which an older or newer caller may see differently. */
#ifndef CONVAE_CORE_SIZED_H
#define CONVAE_CORE_SIZED_H

#include <convae/base.h>

/*
 * Copies the caller's options, which may be NULL, into `ours` and zeroes what they lack. A field
 * that this version does not know must be zero.
 */
convae_status sized_read(void *ours, size_t our_size, const void *theirs);

/* Copies as much of `ours` as the caller's struct has room for, keeping its size. */
convae_status sized_write(void *theirs, const void *ours, size_t our_size);

#endif
