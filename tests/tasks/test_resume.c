/* Each kind of training, broken off and resumed, against the same run unbroken. */
#include "tasks/runs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PLAIN                                                                                      \
    "input 1x16x16; conv 3 3; batchnorm; relu; maxpool 2; conv 5 3; tanh; dropout 0.2; dense 7; "  \
    "tanh; dense 3; softmax"

struct watch {
    uint32_t every; /* It cancels at the end of each epoch whose number this divides. */
    convae_progress latest;
};

static int cancel_often(void *user, const convae_progress *progress)
{
    struct watch *watch = user;
    if (progress->steps > 0)
        watch->latest = *progress;
    return watch->every > 0 && progress->epoch_ended && progress->epoch % watch->every == 0;
}

static void assert_same_files(const char *first, const char *second)
{
    size_t length, other_length;
    char *one = read_file(first, &length), *other = read_file(second, &other_length);
    ck_assert_msg(length == other_length && memcmp(one, other, length) == 0, "%s and %s differ",
                  first, second);
    free(one);
    free(other);
}

START_TEST(a_run_that_is_cancelled_again_and_again_ends_on_the_same_bits)
{
    const struct {
        enum run_kind kind;
        uint32_t every;
        convae_train_options options;
    } runs[] = {
        {RUN_FIT, 1, TRAINING(.epochs = 4, .batch = 5)},
        {RUN_FIT, 1, TRAINING(.steps = 22, .batch = 4, .validation = 0.3, .learning_rate = 0.3)},
        {RUN_FIT, 1, TRAINING(.epochs = 3, .optimizer = CONVAE_OPTIMIZER_MUON)},
        {RUN_FIT, 1, TRAINING(.epochs = 3, .optimizer = CONVAE_OPTIMIZER_SGD, .momentum = 0.5)},
        {RUN_FIT, 1, TRAINING(.epochs = 3, .optimizer = CONVAE_OPTIMIZER_SDLM, .batch = 2)},
        {RUN_STACK, 1, TRAINING(.epochs = 2, .batch = 8)},
        {RUN_STACK, 1, TRAINING(.epochs = 2, .batch = 8, .augment = CONVAE_AUGMENT_SHIFT)},
        /* Long enough for guesses, which begin after 200 steps. */
        {RUN_CLASSIFIER, 17, TRAINING(.epochs = 40, .batch = 4)},
        {RUN_DENOISER, 1, TRAINING(.epochs = 3, .validation = 0.2)},
        {RUN_INSPECTOR, 1, TRAINING(.epochs = 3, .batch = 4)},
        {RUN_READER, 1, TRAINING(.epochs = 4, .batch = 7, .validation = 0.2)},
    };
    const enum run_kind kind = runs[_i].kind;
    write_text("net", PLAIN);
    const char *net = kind <= RUN_STACK ? "net" : nullptr;
    struct watch unbroken = {}, broken = {.every = runs[_i].every};
    convae_train_options options = runs[_i].options;
    options.progress = cancel_often;
    options.user = &unbroken;
    ASSERT_OK(run_into("wanted", kind, net, 2, &options));

    options.user = &broken;
    options.checkpoint = "checkpoint";
    size_t breaks = 0;
    convae_status status;
    while ((status = run_into("got", kind, net, 2, &options)) == CONVAE_CANCELLED)
        ck_assert_uint_lt(++breaks, 20);
    ASSERT_OK(status);
    ck_assert_uint_ge(breaks, 2);
    assert_same_files("got", "wanted");
    ck_assert_uint_eq(broken.latest.samples, unbroken.latest.samples);
    ck_assert_double_eq(broken.latest.loss, unbroken.latest.loss);
}
END_TEST

/* The second call would have time for fewer steps, and perhaps for fewer maps. */
START_TEST(minutes_resume_as_the_steps_that_they_became)
{
    const enum run_kind kind = (enum run_kind)_i;
    write_text("net", PLAIN);
    const char *net = kind <= RUN_STACK ? "net" : nullptr;
    struct watch watch = {};
    convae_train_options options =
        TRAINING(.minutes = 0.001, .batch = 4, .checkpoint = "checkpoint", .user = &watch,
                 .checkpoint_seconds = 1e-9, .progress = cancel_often);
    ASSERT_OK(run_into("first", kind, net, 0, &options));
    const uint64_t steps = watch.latest.steps;
    ck_assert_int_eq(access("checkpoint", F_OK), 0);
    options.minutes_spent = 0.0005;
    ASSERT_OK(run_into("again", kind, net, 0, &options));
    ck_assert_uint_eq(watch.latest.step, steps);
    assert_same_files("again", "first");
}
END_TEST

START_TEST(a_network_that_was_cancelled_goes_on_where_it_is)
{
    const enum run_kind kind = (enum run_kind)_i;
    write_text("first", PLAIN);
    if (kind != RUN_FIT)
        ASSERT_OK(run_into("first", kind, nullptr, 2, &TRAINING(.steps = 1, .batch = 4)));
    ASSERT_OK(run_into("wanted", kind, "first", 0, &TRAINING(.epochs = 3, .batch = 4)));

    convae_network *network = nullptr;
    convae_dataset *data = run_data(kind);
    ASSERT_OK(convae_network_open(sandbox, "first", 1, &network));
    const convae_train_options options =
        TRAINING(.epochs = 3, .batch = 4, .checkpoint = "checkpoint", .progress = cancel_often,
                 .user = &(struct watch){.every = 1});
    for (int epoch = 0; epoch < 3; epoch++)
        ASSERT_FAILS(run_on(kind, &network, 0, data, &options), CONVAE_CANCELLED, "cancelled");
    ASSERT_OK(run_on(kind, &network, 0, data, &options));
    ASSERT_OK(convae_network_save(network, "got"));
    assert_same_files("got", "wanted");
    convae_network_free(network);
    convae_dataset_free(data);
}
END_TEST

START_TEST(no_kind_takes_the_checkpoint_of_another)
{
    write_text("net", PLAIN);
    const convae_train_options options =
        TRAINING(.steps = 1, .batch = 4, .checkpoint = "checkpoint", .checkpoint_seconds = 1e-9);
    ASSERT_OK(run_into("model", RUN_DENOISER, nullptr, 2, &options));
    for (enum run_kind kind = RUN_FIT; kind < RUN_KINDS; kind++)
        ASSERT_FAILS(run_into("model", kind, kind <= RUN_STACK ? "net" : nullptr, 3, &options),
                     CONVAE_ERROR_STATE, kind == RUN_DENOISER ? "other options" : "another kind");
}
END_TEST

/* An epoch is reported before it is saved, so this finds the checkpoint of the step before. */
static int collect(void *user, const convae_progress *progress)
{
    size_t *collected = user;
    char name[32];
    snprintf(name, sizeof name, "within-%zu", *collected);
    if (progress->epoch_ended && rename("checkpoint", name) == 0)
        ++*collected;
    return 0;
}

/* The steps are large enough for the clock to be read after each. */
START_TEST(a_run_resumes_in_the_middle_of_an_epoch)
{
    write_text(
        "net",
        "input 1x16x16; conv 32 5 pad=2; relu; conv 48 5 pad=2; maxpool 8; dense 3; softmax");
    size_t collected = 0;
    convae_train_options options =
        TRAINING(.epochs = 2, .batch = 6, .checkpoint = "checkpoint", .checkpoint_seconds = 1e-9,
                 .optimizer = _i ? CONVAE_OPTIMIZER_SDLM : CONVAE_OPTIMIZER_ADAMW,
                 .progress = collect, .user = &collected);
    ASSERT_OK(run_into("wanted", RUN_FIT, "net", 0, &options));
    ck_assert_uint_eq(collected, 2);
    options.progress = nullptr;
    options.checkpoint = "within-0";
    ASSERT_OK(run_into("got", RUN_FIT, "net", 0, &options));
    assert_same_files("got", "wanted");
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_loop_test(tests, a_run_that_is_cancelled_again_and_again_ends_on_the_same_bits, 0,
                        11);
    tcase_add_loop_test(tests, minutes_resume_as_the_steps_that_they_became, 0, RUN_KINDS);
    tcase_add_loop_test(tests, a_network_that_was_cancelled_goes_on_where_it_is, RUN_FIT,
                        RUN_STACK);
    tcase_add_loop_test(tests, a_network_that_was_cancelled_goes_on_where_it_is, RUN_CLASSIFIER,
                        RUN_KINDS);
    tcase_add_test(tests, no_kind_takes_the_checkpoint_of_another);
    tcase_add_loop_test(tests, a_run_resumes_in_the_middle_of_an_epoch, 0, 2);
}
