/* A context for each test, and short ways to make and read networks in it. */
#ifndef CONVAE_TESTS_FIXTURE_H
#define CONVAE_TESTS_FIXTURE_H

#include "support/harness.h"

#include <convae/network.h>

/* Every test of the suite gets a new one, once add_tests has called use_context. */
extern convae_context *test_context;
void use_context(TCase *tests);

convae_network *described(const char *description, uint64_t seed);
convae_network_info info_of(const convae_network *network);
convae_layer_info layer_info_of(const convae_network *network, size_t index);

/* A copy of an array's `count` values, for free(). */
float *array_of(const convae_network *network, const char *name, size_t count);

#endif
