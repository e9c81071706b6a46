/* What every suite shares. runner.c has main; a suite's file defines add_tests. */
#ifndef CONVAE_TESTS_HARNESS_H
#define CONVAE_TESTS_HARNESS_H

#include "core/random.h"
#include "core/sizes.h"

#include <check.h>
#include <convae/base.h>

void add_tests(TCase *tests);

#define ASSERT_OK(call)                                                                            \
    ck_assert_msg((call) == CONVAE_OK, "%s failed: %s", #call, convae_last_error())

/* The call gives `status`, and a message that contains `words`. */
#define ASSERT_FAILS(call, status, words) assert_failed(#call, call, status, words)
void assert_failed(const char *call, convae_status got, convae_status wanted, const char *words);

/* Floats between -1 and 1, with a spare cache line after them as the library's have. For free(). */
float *random_floats(struct random *random, size_t count);

/* A whole number from `low` to `high`, both included. */
size_t random_size(struct random *random, size_t low, size_t high);

/* Every |got - wanted| is at most `tolerance` times the largest |wanted|. */
void assert_close(const float *got, const float *wanted, size_t count, double tolerance,
                  const char *what);

#endif
