/* The builds of the kernels that this CPU can run, for tcase_add_loop_test. */
#ifndef CONVAE_TESTS_BUILDS_H
#define CONVAE_TESTS_BUILDS_H

#include "kernels/kernels.h"

int build_count(void);

/* Build 0 has 16 lanes on any CPU. From 1 on, the index is a convae_isa. */
const struct kernels *build_kernels(int index);

#endif
