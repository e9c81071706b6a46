/* Making the Nth allocation, thread start, read or write fail, or the Nth argument NULL. */
#ifndef CONVAE_TESTS_FAULT_H
#define CONVAE_TESTS_FAULT_H

#include <stddef.h>

enum fault {
    FAULT_NULL,
    FAULT_ALLOCATION, /* The context's, jansson's and libexif's. */
    FAULT_THREAD,
    FAULT_READ,  /* Opening files and folders counts too. */
    FAULT_WRITE, /* As do syncing, renaming and reserving space. */
    FAULT_KINDS,
};

/* Lets `skipped` events of the kind pass, and fails the next. */
void fault_arm(enum fault kind, size_t skipped);

/* True if it has struck. */
bool fault_disarm(void);

/* Whether this event is the one to fail. */
bool fault_strikes(enum fault kind);

/* An argument that must not be NULL. */
#define N(argument) (fault_strikes(FAULT_NULL) ? nullptr : (argument))

/* An allocator that can fail, and the blocks that it has out. */
void *fault_allocate(void *user, size_t bytes);
void fault_release(void *user, void *memory);
size_t fault_live_blocks(void);

#endif
