/* A fixture that runs each test in an empty folder, with a context whose memory is counted. */
#ifndef CONVAE_TESTS_SANDBOX_H
#define CONVAE_TESTS_SANDBOX_H

#include "support/harness.h"

#include <convae/convae.h>

extern convae_context *sandbox;

/* Also fails any test that ends with memory of the context still allocated. */
void use_sandbox(TCase *tests);

/* Repeats `attempt`, refusing its first allocation, then its second, until it needs no more. */
void fail_each_allocation(convae_status (*attempt)(void));

/* The largest block that has been asked for since the last call. */
size_t largest_allocation(void);

/* Makes the folders on the way, and gzips if the path ends in .gz. */
void write_file(const char *path, const void *bytes, size_t length);
void write_text(const char *path, const char *text);

/* For free(). A zero byte follows. */
char *read_file(const char *path, size_t *length);

#endif
