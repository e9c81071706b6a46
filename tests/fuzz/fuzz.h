/*
 * What a fuzzer's file defines, and what it may use. `run` builds it with libFuzzer, and replay.c
 * runs its corpus as a suite: there, files named good-* must be accepted, and bad-* refused.
 */
#ifndef CONVAE_TESTS_FUZZ_H
#define CONVAE_TESTS_FUZZ_H

#include <convae/convae.h>

struct fuzz_input {
    const uint8_t *bytes;
    size_t length;
};

/* Each fuzzer defines this. It gives the parser's status, and frees all that it makes. */
convae_status fuzz(convae_context *context, struct fuzz_input input);

/* Takes the input's next part, up to a line of "--next--". Past the last, `bytes` is NULL. */
struct fuzz_input fuzz_next_part(struct fuzz_input *input);

/* Writes a file in the scratch folder, or removes it if there are no bytes. Gives `name`, or NULL.
 */
const char *fuzz_write(const char *name, struct fuzz_input content);

/* A copy with a zero byte after it, for free(). */
char *fuzz_text(struct fuzz_input input);

/* Opens data, whole and as a share, and then trains and predicts on it. */
convae_status fuzz_data(convae_context *context, const char *path, const char *labels);

/* Whether a network is small enough to run. */
bool fuzz_is_quick(const convae_network *network);

/* Predicts with such a network, and takes a step of training. */
void fuzz_network(convae_context *context, convae_network *network);

/* Each ends the process, as a finding that `what` is untrue. */
[[noreturn]] void fuzz_fail(const char *what);

static inline void fuzz_require(bool holds, const char *what)
{
    if (!holds)
        fuzz_fail(what);
}

/* For the drivers: making and removing the scratch folder, and trying one input in it. */
void fuzz_begin(void);
void fuzz_end(void);
convae_status fuzz_try(struct fuzz_input input);

#endif
