/* A suite of the corpus that the variable CORPUS names, and of seeded damage to it. */
#include "fuzz/fuzz.h"
#include "support/harness.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BYTES = 1 << 16,
    DAMAGED_COPIES = 30,
};

static glob_t corpus;

static struct fuzz_input read_input(const char *path, uint8_t *bytes)
{
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file, "cannot open %s", path);
    const size_t length = fread(bytes, 1, MOST_BYTES, file);
    fclose(file);
    ck_assert_msg(length < MOST_BYTES, "%s is too long for a corpus", path);
    return (struct fuzz_input){bytes, length};
}

START_TEST(there_is_a_corpus)
{
    ck_assert_msg(corpus.gl_pathc > 0, "CORPUS must name a folder of inputs");
}
END_TEST

START_TEST(an_input_fares_as_its_name_says)
{
    static uint8_t bytes[MOST_BYTES];
    const char *path = corpus.gl_pathv[_i];
    const bool is_good = strncmp(basename(path), "good-", strlen("good-")) == 0;
    const bool is_accepted = fuzz_try(read_input(path, bytes)) == CONVAE_OK;
    ck_assert_msg(is_accepted == is_good, "%s: %s", path,
                  is_accepted ? "it was accepted" : convae_last_error());

    struct random random = {(uint64_t)_i};
    for (size_t copy = 0; copy < DAMAGED_COPIES; copy++) {
        struct fuzz_input input = read_input(path, bytes);
        /* Headers lie near the start. */
        const size_t reach = copy % 2 ? input.length : size_min(input.length, 64);
        bytes[random_below(&random, reach + 1)] ^= (uint8_t)(1 << random_below(&random, 8));
        if (copy % 5 == 0)
            input.length = random_below(&random, input.length + 1);
        (void)fuzz_try(input);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    char pattern[PATH_MAX];
    const char *folder = getenv("CORPUS");
    if (folder && snprintf(pattern, sizeof pattern, "%s/*", folder) > 0)
        glob(pattern, 0, nullptr, &corpus);
    tcase_add_checked_fixture(tests, fuzz_begin, fuzz_end);
    tcase_add_test(tests, there_is_a_corpus);
    tcase_add_loop_test(tests, an_input_fares_as_its_name_says, 0, (int)corpus.gl_pathc);
}
