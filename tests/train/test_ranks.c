/* Training on several ranks, which are threads here, held to one process with all of the data. */
#include "data/dataset.h"
#include "net/network.h"
#include "support/workshop.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TRUNK "input 2x12x12; conv 4 3 name=c; "
#define CLASSIFIER                                                                                 \
    TRUNK "tanh; noise gaussian 0.1; avgpool 2; dense 8; tanh; dropout 0.2; dense 3; softmax"
static const convae_shape input = {2, 12, 12};

enum {
    MOST_RANKS = 5
};

struct rank {
    convae_context *context;
    convae_network *network;
    convae_dataset *data;
    convae_tensor *inputs; /* If not NULL, the rank takes steps on these in a loop of its own. */
    const int32_t *labels;
    convae_train_options options;
    uint32_t last_epoch; /* It cancels after this one, unless that is 0. */

    convae_status status;
    char message[256];
    convae_progress latest;
    double loss;
    const float *values; /* In the sum that is under way. */
    size_t count;
};

static struct {
    struct rank ranks[MOST_RANKS];
    size_t count, sums, failing_sum;
    pthread_barrier_t barrier;
} team;

/* Ranks that come with different counts are a fault that MPI would not survive either. */
static int sum(void *user, float *values, size_t count)
{
    struct rank *own = user;
    own->values = values;
    own->count = count;
    team.sums += own == team.ranks;
    pthread_barrier_wait(&team.barrier);
    const bool fails = team.sums == team.failing_sum;
    float *sums = calloc(count, sizeof *sums);
    for (const struct rank *rank = team.ranks; rank < team.ranks + team.count; rank++) {
        if (!sums || rank->count != count)
            abort();
        for (size_t i = 0; i < count; i++)
            sums[i] += rank->values[i];
    }
    pthread_barrier_wait(&team.barrier);
    if (sums)
        memcpy(values, sums, count * sizeof *sums);
    free(sums);
    return fails ? 7 : 0;
}

static int follow(void *user, const convae_progress *progress)
{
    struct rank *own = user;
    own->latest = *progress;
    return progress->epoch_ended && progress->epoch == own->last_epoch;
}

/* Rank 0's handles are on the workshop's context. The others start from other weights. */
static void gather_team(size_t count, const char *description, const convae_train_options *options)
{
    memset(&team, 0, sizeof team);
    team.count = count;
    for (uint32_t i = 0; i < count; i++) {
        struct rank *rank = &team.ranks[i];
        if (i > 0)
            ASSERT_OK(convae_context_new(
                &(convae_context_options){sizeof(convae_context_options), .threads = 1},
                &rank->context));
        ASSERT_OK(convae_network_parse(i > 0 ? rank->context : workshop.context, description, 7 + i,
                                       &rank->network));
        rank->options = *options;
        rank->options.rank = i;
        rank->options.ranks = (uint32_t)count;
        rank->options.sum = sum;
        rank->options.progress = follow;
        rank->options.user = rank;
    }
}

static void dismiss_team(void)
{
    for (size_t i = 0; i < team.count; i++) {
        convae_dataset_free(team.ranks[i].data);
        convae_network_free(team.ranks[i].network);
        convae_context_free(team.ranks[i].context);
    }
}

/* The ranks take turns for a sample, but rank 0 stops when it has `most`. */
static void share_out(const convae_tensor *samples, const int32_t *labels, size_t most)
{
    const size_t total = convae_tensor_samples(samples);
    uint32_t *places[MOST_RANKS];
    size_t counts[MOST_RANKS] = {};
    for (size_t i = 0; i < MOST_RANKS; i++)
        places[i] = (uint32_t *)make_labels(total, 1);
    for (size_t sample = 0, turn = 0; sample < total; turn = turn + 1 < team.count ? turn + 1 : 0) {
        if (turn > 0 || counts[0] < most)
            places[turn][counts[turn]++] = (uint32_t)sample++;
    }
    for (size_t i = 0; i < team.count; i++) {
        convae_dataset *all = nullptr;
        ASSERT_OK(convae_dataset_wrap(team.ranks[i].network->context, total, &input,
                                      CONVAE_TYPE_FLOAT32, convae_tensor_values(samples), labels,
                                      &all));
        ASSERT_OK(dataset_select(all, places[i], counts[i], &team.ranks[i].data));
        convae_dataset_free(all);
    }
}

struct turn {
    struct rank *rank;
    convae_trainer *trainer;
};

static void *train(void *state)
{
    const struct turn *turn = state;
    struct rank *rank = turn->rank;
    rank->status = rank->inputs ? CONVAE_OK : convae_trainer_fit(turn->trainer, rank->data);
    for (int step = 0; rank->inputs && step < 3 && rank->status == CONVAE_OK; step++)
        rank->status =
            convae_trainer_step(turn->trainer, rank->inputs, rank->labels, nullptr, &rank->loss);
    snprintf(rank->message, sizeof rank->message, "%s", convae_last_error());
    return nullptr;
}

/* Rank 0's allocation of that number fails, unless it is 0. */
static void run_team_failing(size_t allocation)
{
    struct turn turns[MOST_RANKS];
    pthread_t threads[MOST_RANKS];
    const size_t count = team.count;
    pthread_barrier_init(&team.barrier, nullptr, (unsigned)count);
    for (size_t i = 0; i < count; i++) {
        turns[i].rank = &team.ranks[i];
        ASSERT_OK(
            convae_trainer_new(turns[i].rank->network, &turns[i].rank->options, &turns[i].trainer));
    }
    workshop.failing_allocation = allocation > 0 ? workshop.allocations + allocation : 0;
    for (size_t i = 0; i < count; i++)
        ck_assert_int_eq(pthread_create(&threads[i], nullptr, train, &turns[i]), 0);
    for (size_t i = 0; i < count; i++) {
        pthread_join(threads[i], nullptr);
        convae_trainer_free(turns[i].trainer);
    }
    workshop.failing_allocation = 0;
    pthread_barrier_destroy(&team.barrier);
}

static void run_team(convae_status wanted, const char *words)
{
    run_team_failing(0);
    for (size_t i = 0; i < team.count; i++) {
        const struct rank *rank = &team.ranks[i];
        ck_assert_msg(rank->status == wanted && strstr(rank->message, words), "rank %zu: %d, %s", i,
                      rank->status, rank->message);
        if (wanted == CONVAE_OK || wanted == CONVAE_CANCELLED)
            ck_assert(same_weights(rank->network, team.ranks[0].network));
    }
}

static void assert_like(const convae_network *alone)
{
    const convae_network *last = team.ranks[team.count - 1].network;
    assert_close(last->values, alone->values, alone->value_count, 2e-5, "the weights");
    assert_close(last->scales, alone->scales, input.channels, 1e-6, "the scales");
    assert_close(last->offsets, alone->offsets, input.channels, 1e-6, "the offsets");
}

START_TEST(ranks_give_the_weights_of_one_process_with_their_whole_batch)
{
    const struct {
        const char *description;
        size_t ranks, samples, most;
        convae_train_options *options;
    } runs[] = {
        {CLASSIFIER, 2, 128, SIZE_MAX, OPTIONS(.batch = 16, .epochs = 3)},
        {CLASSIFIER, 3, 101, SIZE_MAX,
         OPTIONS(.batch = 7, .epochs = 3, .validation = 0.2, .seed = 3, .label_smoothing = 0.1)},
        /* Some ranks hold none of a batch, or of the held-out samples. */
        {CLASSIFIER, 5, 41, SIZE_MAX,
         OPTIONS(.batch = 1, .steps = 20, .validation = 0.05, .optimizer = CONVAE_OPTIMIZER_SGD,
                 .momentum = 0.9)},
        {CLASSIFIER, 2, 90, 9, OPTIONS(.batch = 8, .epochs = 2, .augment = CONVAE_AUGMENT_SHIFT)},
        {TRUNK "tanh; deconv tied=c; sigmoid", 2, 75, SIZE_MAX,
         OPTIONS(.batch = 10, .epochs = 2, .validation = 0.1, .augment = CONVAE_AUGMENT_AFFINE)},
        /* Preprocessing comes from only some of so many samples. */
        {CLASSIFIER, 2, 5000, SIZE_MAX, OPTIONS(.batch = 4, .steps = 3)},
    };
    const convae_tensor *samples = make_bars(runs[_i].samples, input);
    int32_t *labels = make_labels(runs[_i].samples, BAR_CLASSES);
    labels[4] = labels[6] = -1;
    gather_team(runs[_i].ranks, runs[_i].description, runs[_i].options);
    share_out(samples, labels, runs[_i].most);
    run_team(CONVAE_OK, "");

    struct rank alone = {.network = make_network(runs[_i].description)};
    convae_train_options *options = runs[_i].options;
    options->batch *= (uint32_t)runs[_i].ranks;
    options->progress = follow;
    options->user = &alone;
    ASSERT_OK(
        convae_trainer_fit(make_trainer(alone.network, options), make_dataset(samples, labels)));
    assert_like(alone.network);
    const convae_progress *got = &team.ranks[1].latest, *wanted = &alone.latest;
    ck_assert_uint_eq(got->samples, wanted->samples);
    ck_assert_double_eq_tol(got->loss, wanted->loss, 1e-5);
    if (options->validation > 0)
        ck_assert_double_eq_tol(got->validation_loss, wanted->validation_loss, 1e-5);
    if (!isnan(wanted->validation_error_percent))
        ck_assert_double_eq_tol(got->validation_error_percent, wanted->validation_error_percent,
                                1e-9);
    dismiss_team();
}
END_TEST

static convae_tensor *part_of(const convae_tensor *samples, size_t first, size_t count)
{
    convae_tensor *part = make_tensor(count, input);
    memcpy(convae_tensor_values(part), convae_tensor_values(samples) + first * shape_values(input),
           tensor_length(part) * sizeof(float));
    return part;
}

static void give_batches(const convae_tensor *samples, const int32_t *labels, size_t cut)
{
    team.ranks[0].inputs = part_of(samples, 0, cut);
    team.ranks[1].inputs = part_of(samples, cut, convae_tensor_samples(samples) - cut);
    team.ranks[0].labels = labels;
    team.ranks[1].labels = labels + cut;
}

START_TEST(steps_of_your_own_weigh_each_rank_by_its_samples)
{
    const convae_tensor *samples = make_bars(12, input);
    const int32_t *labels = make_labels(12, BAR_CLASSES);
    gather_team(2, CLASSIFIER, OPTIONS(.optimizer = CONVAE_OPTIMIZER_SGD));
    give_batches(samples, labels, 3);
    run_team(CONVAE_OK, "");

    convae_network *alone = make_network(CLASSIFIER);
    convae_trainer *trainer = make_trainer(alone, OPTIONS(.optimizer = CONVAE_OPTIMIZER_SGD));
    double loss = 0;
    for (int step = 0; step < 3; step++)
        ASSERT_OK(convae_trainer_step(trainer, samples, labels, nullptr, &loss));
    assert_like(alone);
    ck_assert_double_eq_tol(team.ranks[1].loss, loss, 1e-6);
    dismiss_team();
}
END_TEST

START_TEST(running_means_are_those_of_all_ranks_samples)
{
    const convae_tensor *samples = make_tensor(12, input);
    gather_team(2, "input 2x12x12; batchnorm name=b; dense 3; softmax", OPTIONS());
    give_batches(samples, make_labels(12, BAR_CLASSES), 3);
    run_team(CONVAE_OK, "");
    float wanted[2] = {};
    for (size_t i = 0; i < tensor_length(samples); i++)
        wanted[i / 144 % 2] += convae_tensor_values(samples)[i] * (1 - 0.729F) / (12 * 144);
    assert_close(kept_array(team.ranks[1].network, "b.running_mean", 2), wanted, 2, 1e-4, "means");
    dismiss_team();
}
END_TEST

static void gather_pair(const convae_train_options *options)
{
    gather_team(2, CLASSIFIER, options);
    share_out(make_bars(24, input), make_labels(24, BAR_CLASSES), SIZE_MAX);
}

START_TEST(batchnorm_refuses_a_class_to_each_rank)
{
    gather_team(BAR_CLASSES, TRUNK "batchnorm; relu; dense 3; softmax", OPTIONS());
    share_out(make_bars(90, input), make_labels(90, BAR_CLASSES), SIZE_MAX);
    run_team(CONVAE_ERROR_ARGUMENT, "67% of rank");
    dismiss_team();
}
END_TEST

START_TEST(ranks_learn_with_batchnorm_and_dropout)
{
    gather_team(2,
                TRUNK "batchnorm; relu; dense 16; batchnorm; relu; dropout 0.1; dense 3; softmax",
                OPTIONS(.batch = 8, .epochs = 12, .augment = CONVAE_AUGMENT_NONE));
    share_out(make_bars(300, input), make_labels(300, BAR_CLASSES), SIZE_MAX);
    run_team(CONVAE_OK, "");
    ck_assert_double_lt(
        evaluation_of(team.ranks[0].network, make_labelled_bars(200, input)).error_percent, 3);
    dismiss_team();
}
END_TEST

START_TEST(minutes_become_the_same_steps_on_each_rank)
{
    gather_pair(OPTIONS(.minutes = 0.002));
    run_team(CONVAE_OK, "");
    ck_assert_uint_gt(team.ranks[0].latest.step, 0);
    ck_assert_uint_eq(team.ranks[0].latest.step, team.ranks[1].latest.step);
    dismiss_team();
}
END_TEST

START_TEST(one_rank_cancels_all_after_the_next_step)
{
    gather_pair(OPTIONS(.batch = 4, .epochs = 10));
    team.ranks[1].last_epoch = 2;
    run_team(CONVAE_CANCELLED, "after step 7 of 30");
    dismiss_team();
}
END_TEST

START_TEST(ranks_resume_from_the_checkpoint_of_the_first)
{
    char folder[] = "/tmp/convae-test-XXXXXX", path[64];
    ck_assert(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/checkpoint", folder);
    const convae_tensor *samples = make_bars(40, input);
    const convae_network *wanted = nullptr;
    for (int call = 0; call < 3; call++) {
        gather_team(2, TRUNK "batchnorm; relu; dropout 0.2; dense 3; softmax",
                    OPTIONS(.batch = 4, .epochs = 3, .validation = 0.2,
                            .checkpoint = call > 0 ? path : nullptr));
        share_out(samples, make_labels(40, BAR_CLASSES), SIZE_MAX);
        team.ranks[1].last_epoch = call == 1;
        if (call == 2) {
            team.ranks[1].options.checkpoint = "unseen";
            run_team(CONVAE_ERROR_ARGUMENT, "each must see the file that rank 0 writes");
            team.ranks[1].options.checkpoint = path;
        }
        run_team(call == 1 ? CONVAE_CANCELLED : CONVAE_OK, "");
        wanted = wanted ? wanted : make_copy(team.ranks[0].network);
        ck_assert_int_eq(same_weights(team.ranks[1].network, wanted), call != 1);
        dismiss_team();
    }
    ck_assert(strstr(workshop.log, "after step 5 of 12") && unlink(path) == 0 &&
              rmdir(folder) == 0);
}
END_TEST

START_TEST(all_ranks_diverge_together)
{
    gather_team(2, TRUNK "deconv tied=c",
                OPTIONS(.optimizer = CONVAE_OPTIMIZER_SGD, .learning_rate = 1e6));
    share_out(make_bars(24, input), nullptr, SIZE_MAX);
    run_team(CONVAE_ERROR_DIVERGED, "lower the learning rate");
    dismiss_team();
}
END_TEST

START_TEST(a_rank_that_fails_anywhere_leaves_none_waiting)
{
    size_t allocation = 0;
    for (bool failed = true; failed; dismiss_team()) {
        gather_pair(OPTIONS(.batch = 1, .steps = 2, .validation = 0.25));
        run_team_failing(++allocation);
        failed = team.ranks[0].status != CONVAE_OK;
        ck_assert_int_eq(team.ranks[0].status, failed ? CONVAE_ERROR_MEMORY : CONVAE_OK);
        ck_assert_int_eq(team.ranks[1].status, failed ? CONVAE_ERROR_STATE : CONVAE_OK);
        ck_assert(!failed || strstr(team.ranks[1].message, "rank 0 has failed"));
    }
    ck_assert_uint_gt(allocation, 40);
}
END_TEST

START_TEST(a_sum_that_fails_is_the_last)
{
    gather_pair(OPTIONS(.steps = 2, .validation = 0.25));
    run_team(CONVAE_OK, "");
    for (size_t failing = team.sums; failing > 0; failing--) {
        team.sums = 0;
        team.failing_sum = failing;
        team.ranks[0].network->preprocessing_is_set = false;
        team.ranks[1].network->preprocessing_is_set = false;
        run_team(CONVAE_ERROR_STATE, "with code 7");
        ck_assert_uint_eq(team.sums, failing);
    }
    dismiss_team();
}
END_TEST

START_TEST(ranks_that_mean_different_runs_are_refused)
{
    gather_pair(OPTIONS(.steps = 2));
    struct rank *odd = &team.ranks[1];
    const convae_train_options usual = odd->options;
    odd->options.seed = 1;
    run_team(CONVAE_ERROR_ARGUMENT, "ranks 0 and 1 differ in their options");
    odd->options = usual;
    odd->options.rank = 0;
    run_team(CONVAE_ERROR_ARGUMENT, "2 ranks have the number 0");
    odd->options = usual;
    odd->options.ranks = 3;
    run_team_failing(0);
    ck_assert_str_eq(odd->message, "the options give 3 ranks, but the sum reaches 2");
    ck_assert_int_eq(team.ranks[0].status, CONVAE_ERROR_STATE);
    odd->options = usual;

    convae_dataset *plain = odd->data;
    ASSERT_OK(convae_dataset_with_targets(plain, plain, &odd->data));
    run_team_failing(0);
    ck_assert(odd->status != CONVAE_OK && team.ranks[0].status != CONVAE_OK);
    convae_dataset_free(plain);
    ASSERT_OK(convae_network_set_preprocessing(odd->network, (float[]){1, 2}, (float[]){0, 0}, 2));
    run_team(CONVAE_ERROR_ARGUMENT, "preprocessing");
    ASSERT_OK(convae_network_freeze(odd->network, "c", 1));
    run_team(CONVAE_ERROR_ARGUMENT, "layers");
    dismiss_team();
}
END_TEST

START_TEST(what_runs_on_one_rank_alone_says_so)
{
    convae_network *network = make_network(CLASSIFIER), *made = nullptr;
    const convae_dataset *data = make_labelled_bars(9, input);
    const convae_train_options *two = OPTIONS(.ranks = 2, .sum = sum);
    convae_trainer *trainer = nullptr;
    ASSERT_FAILS(convae_trainer_new(network, OPTIONS(.ranks = 2), &trainer), CONVAE_ERROR_ARGUMENT,
                 "need a callback");
    ASSERT_FAILS(convae_trainer_new(network, OPTIONS(.rank = 2, .ranks = 2, .sum = sum), &trainer),
                 CONVAE_ERROR_ARGUMENT, "no rank 2 among 2");
    ASSERT_FAILS(convae_trainer_new(network, OPTIONS(.ranks = 5000, .sum = sum), &trainer),
                 CONVAE_ERROR_LIMIT, "4096");
    ASSERT_FAILS(
        convae_trainer_new(
            network, OPTIONS(.ranks = 2, .sum = sum, .optimizer = CONVAE_OPTIMIZER_SDLM), &trainer),
        CONVAE_ERROR_ARGUMENT, "sdlm runs on one rank alone");
    ASSERT_FAILS(convae_stack_fit(make_stack(network, nullptr), data, two), CONVAE_ERROR_ARGUMENT,
                 "a stack runs on one rank alone");
    ASSERT_FAILS(convae_classifier_train(data, nullptr, two, &made), CONVAE_ERROR_ARGUMENT,
                 "a classifier runs on one rank alone");
    ASSERT_FAILS(convae_trainer_forward(make_trainer(network, two), make_tensor(1, input),
                                        make_tensor(1, (convae_shape){3, 1, 1})),
                 CONVAE_ERROR_ARGUMENT, "a loss of your own runs on one rank alone");
}
END_TEST

void add_tests(TCase *tests)
{
    workshop_attach(tests);
    tcase_add_loop_test(tests, ranks_give_the_weights_of_one_process_with_their_whole_batch, 0, 6);
    tcase_add_test(tests, steps_of_your_own_weigh_each_rank_by_its_samples);
    tcase_add_test(tests, running_means_are_those_of_all_ranks_samples);
    tcase_add_test(tests, batchnorm_refuses_a_class_to_each_rank);
    tcase_add_test(tests, ranks_learn_with_batchnorm_and_dropout);
    tcase_add_test(tests, minutes_become_the_same_steps_on_each_rank);
    tcase_add_test(tests, one_rank_cancels_all_after_the_next_step);
    tcase_add_test(tests, ranks_resume_from_the_checkpoint_of_the_first);
    tcase_add_test(tests, all_ranks_diverge_together);
    tcase_add_test(tests, a_rank_that_fails_anywhere_leaves_none_waiting);
    tcase_add_test(tests, a_sum_that_fails_is_the_last);
    tcase_add_test(tests, ranks_that_mean_different_runs_are_refused);
    tcase_add_test(tests, what_runs_on_one_rank_alone_says_so);
}
